"""Columns that give the label away. Only the labels of training nodes are read."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas

from gnnrun.data.graph import UNLABELLED, spread_rows
from gnnrun.data.labels import Labels
from gnnrun.data.splits import rank_in_group
from gnnrun.data.tables.column import Column
from gnnrun.data.tables.features import Feature
from gnnrun.errors import GnnrunError

ENOUGH, ENOUGH_OTHERS = 100, 15  # Training nodes, and those outside the commonest class.
MISTAKES = 0.05  # As a share of the mistakes of always guessing that class.
TRACKING = 0.99  # A rank correlation.
COVERED = 0.8  # The share of training nodes whose value another of them has.
PER_BIN, MOST_PER_CLASS, MOST_LABELS = 5, 5000, 50


def leave_out_leaks(
    features: Sequence[Feature], labels: Labels, train: np.ndarray, path: Path
) -> list[str]:
    """Mark each leak that the nodes to predict lack, and give a note on those that they have."""
    questions = [(_at_most_per_class(train, each), each) for each in _as_classes(labels, train)]
    is_wanted = labels.labels == UNLABELLED
    leaks = [
        feature
        for feature in features
        if feature.encoder["kind"] in ("number", "category")
        and not feature.is_kept
        and (
            any(_gives_away(feature, *each) for each in questions)
            or _tracks(feature, labels, train)
        )
    ]
    if leaks and not is_wanted.any():
        names = ",".join(feature.encoder["name"] for feature in leaks)
        raise GnnrunError(
            f"In {path}, the label can all but be read off {names}. Will that be known for the "
            f"nodes that you predict? If not, set dataset.ignore=[{names}]; if so, "
            f"dataset.keep=[{names}]."
        )
    notes = []
    for feature in leaks:
        name = feature.encoder["name"]
        if _is_filled(feature, is_wanted):
            notes.append(
                f"{name}: all but determines the label, and is used, as the nodes to predict have "
                f"it too. If it is derived from the label, set dataset.ignore=[{name}]"
            )
        else:
            feature.encoder, feature.fault = {"name": name, "kind": "leak"}, None
    return notes


def _as_classes(labels: Labels, train: np.ndarray) -> list[np.ndarray]:
    """The classes, each label as two classes, or an amount's lowest, middle and top third."""
    if labels.values is None:
        return [labels.labels]
    if labels.task == "multilabel":
        return [*labels.values.T.astype(np.int8)[:MOST_LABELS]]
    if not len(train):
        return []
    amounts = labels.values[:, 0]
    return [np.digitize(amounts, np.quantile(amounts[train], [1 / 3, 2 / 3]), right=True)]


def _at_most_per_class(nodes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    nodes = np.random.default_rng(0).permutation(nodes)
    return nodes[rank_in_group(labels[nodes]) < MOST_PER_CLASS]


def _tracks(feature: Feature, labels: Labels, train: np.ndarray) -> bool:
    """Whether a number orders the nodes almost exactly as the amount does."""
    if labels.task != "regression" or labels.values is None or isinstance(feature.values, Column):
        return False
    nodes = train[spread_rows(len(train), MOST_PER_CLASS)]
    pairs = pandas.DataFrame({"x": feature.values[nodes], "y": labels.values[nodes, 0]}).dropna()
    return len(pairs) >= ENOUGH and abs(pairs.corr("spearman").iloc[0, 1]) >= TRACKING


def _gives_away(feature: Feature, train: np.ndarray, labels: np.ndarray) -> bool:
    """By its values, by its values where it has any, or by whether it has one."""
    values = feature.values
    is_gap = values.is_gap[values.codes] if isinstance(values, Column) else np.isnan(values)
    filled = train[~is_gap[train]]
    if len(train) < ENOUGH or not len(filled):
        return False
    if _determines(_groups(feature, train), labels[train]):
        return True
    if len(filled) == len(train):
        return False
    if len(filled) >= ENOUGH and _determines(_groups(feature, filled), labels[filled]):
        return True
    return _determines(is_gap[train].astype(np.int64), labels[train])


def _groups(feature: Feature, nodes: np.ndarray) -> np.ndarray:
    """Numbered from 0: the nodes' values or, for a continuous number, narrow ranges of it."""
    values = feature.values
    cells = values.codes[nodes] if isinstance(values, Column) else values[nodes]
    _, groups, counts = np.unique(cells, return_inverse=True, return_counts=True)
    if isinstance(values, Column) or len(counts) * PER_BIN <= len(nodes):
        return groups
    return np.unique(((counts.cumsum() - counts) // PER_BIN)[groups], return_inverse=True)[1]


def _determines(groups: np.ndarray, labels: np.ndarray) -> bool:
    sizes = np.bincount(groups)
    if len(sizes) == 2:  # It may be one column of a one-hot copy, which tells one class.
        own_classes = [np.bincount(labels[groups == group]).argmax() for group in (0, 1)]
        return any(_predicts(groups, (labels == own).astype(np.int64)) for own in own_classes)
    has_company = sizes[groups] > 1
    return has_company.mean() >= COVERED and _predicts(groups[has_company], labels[has_company])


def _predicts(groups: np.ndarray, labels: np.ndarray) -> bool:
    """Whether nearly every node has the class of most of the others in its group."""
    pairs = groups * (labels.max() + 1) + labels
    _, pair, together = np.unique(pairs, return_inverse=True, return_counts=True)
    agreeing, others = together[pair] - 1, np.bincount(groups)[groups] - 1
    mistakes = np.count_nonzero(2 * agreeing <= others)
    by_guessing = len(labels) - np.bincount(labels).max()
    return bool(by_guessing >= ENOUGH_OTHERS and mistakes <= MISTAKES * by_guessing)


def _is_filled(feature: Feature, is_wanted: np.ndarray) -> bool:
    """Whether the nodes to predict have values like the others', and not one for them all."""
    values = feature.values
    if isinstance(values, Column):
        cells = values.codes
        is_real = np.isin(cells, cells[~is_wanted]) & ~values.is_gap[cells]
    else:
        cells, known = values, values[~is_wanted & ~np.isnan(values)]
        is_real = (values >= known.min(initial=np.inf)) & (values <= known.max(initial=-np.inf))
    if is_real[is_wanted].mean() <= is_real[~is_wanted].mean() / 2:
        return False
    theirs, others = cells[is_wanted & is_real], cells[~is_wanted & is_real]
    distinct, counts = np.unique(theirs, return_counts=True)
    share = counts.max() / counts.sum()
    usual_share = np.mean(others == distinct[counts.argmax()])
    is_constant = (share == 1 and usual_share < 1) or (share >= 0.9 and usual_share < 0.7)
    return is_wanted.sum() == 1 or not is_constant
