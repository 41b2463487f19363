"""Scores, and the points of curves, from predictions and the truth."""

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from gnnrun.errors import GnnrunError
from gnnrun.results.records import Confusion, DegreeBucket
from gnnrun.results.statistics import class_scores

CURVE_POINTS, RELIABILITY_BINS = 21, 10


def confusion(predicted: np.ndarray, labels: np.ndarray, classes: int) -> Confusion:
    cells, counts = np.unique(labels * classes + predicted, return_counts=True)
    pairs = zip(cells.tolist(), counts.tolist(), strict=True)
    return [(*divmod(cell, classes), nodes) for cell, nodes in pairs]


def label_counts(predicted: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """As `class_counts`, from flags of shape [nodes, labels]."""
    return np.array([(predicted & truth).sum(axis=0), predicted.sum(axis=0), truth.sum(axis=0)])


def f1_scores(counts: np.ndarray) -> dict[str, float]:
    """Macro-F1 is over the classes that are present or predicted."""
    hits, claimed, support = counts.sum(axis=1)
    if claimed + support == 0:
        return {"f1": 0.0, "micro_f1": 0.0}
    macro = float(np.nanmean(class_scores(counts)["f1"]))
    return {"f1": macro, "micro_f1": float(2 * hits / (claimed + support))}


def ranking_scores(columns: Iterable[tuple[np.ndarray, np.ndarray]]) -> dict[str, float]:
    """ROC-AUC and average precision from each class's scores and flags, as means over the classes
    that some nodes have and others lack."""
    aucs, precisions = [], []
    for scores, is_positive in columns:
        if is_positive.any() and not is_positive.all():
            hits, claimed, _ = counts_by_threshold(scores, is_positive)
            gains = np.diff(hits, prepend=0)
            misses = np.diff(claimed - hits, prepend=0)
            # A negative is outscored by the earlier positives, and by half of those it ties with.
            aucs.append(misses @ (hits - gains / 2) / hits[-1] / misses.sum())
            precisions.append(gains @ (hits / claimed) / hits[-1])
    return {"auc": float(np.mean(aucs)), "ap": float(np.mean(precisions))} if aucs else {}


def blind_ranking_scores(rates: np.ndarray) -> dict[str, float]:
    """Those of scoring every node alike, given the share of the nodes that have each class."""
    rates = rates[(rates > 0) & (rates < 1)]
    return {"auc": 0.5, "ap": float(rates.mean())} if len(rates) else {}


def counts_by_threshold(
    scores: np.ndarray, is_positive: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each distinct score, from the highest down: the positives and all the nodes that reach
    it, and the score."""
    order = np.argsort(-scores)
    ordered = scores[order]
    last_of_each = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))
    return is_positive[order].cumsum()[last_of_each], last_of_each + 1, ordered[last_of_each]


def errors(predicted: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    squared = float(np.mean((predicted - truth) ** 2))
    scores = {"mae": float(np.mean(abs(predicted - truth))), "rmse": squared**0.5}
    return scores | {"r2": 1 - squared / float(truth.var())} if truth.var() > 0 else scores


def by_degree(is_right: np.ndarray, degrees: np.ndarray) -> list[DegreeBucket]:
    """Buckets start at 0, 1, 2, 4, 8, ..."""
    bucket = np.frexp(degrees)[1]
    correct = np.bincount(bucket, is_right)
    totals = np.bincount(bucket)
    return [(2**i // 2, int(correct[i]), int(totals[i])) for i in np.flatnonzero(totals).tolist()]


def probability_curves(chances: np.ndarray, is_positive: np.ndarray) -> dict[str, Any]:
    """The best precision at each recall, and the true rate in groups of like chances."""
    groups = np.array_split(np.argsort(chances), min(RELIABILITY_BINS, len(chances)))
    curves = {"reliability": points([(chances[g].mean(), is_positive[g].mean()) for g in groups])}
    if is_positive.any():
        hits, claimed, _ = counts_by_threshold(chances, is_positive)
        best_from_here = np.maximum.accumulate((hits / claimed)[::-1])[::-1]
        recalls = np.linspace(0, 1, CURVE_POINTS)
        precisions = best_from_here[(hits / hits[-1]).searchsorted(recalls)]
        curves["precision_recall"] = points(zip(recalls, precisions, strict=True))
    return curves


def points(pairs: Iterable[Iterable[Any]]) -> list[tuple[float, float]]:
    return [(float(f"{x:.5g}"), float(f"{y:.5g}")) for x, y in pairs]


def ogb_accuracy(name: str, predicted: np.ndarray, labels: np.ndarray) -> float:
    """The official score, from OGB's own Evaluator."""
    sys.modules.setdefault("outdated", None)  # type: ignore[arg-type]  # Stops its version checks.
    from ogb.nodeproppred import Evaluator

    try:
        evaluator = Evaluator(name)
    except ValueError as error:
        raise GnnrunError(f"OGB has no dataset {name}. Set dataset.name to OGB's name.") from error
    columns = {"y_true": labels, "y_pred": predicted}
    return float(evaluator.eval({key: value[:, None] for key, value in columns.items()})["acc"])
