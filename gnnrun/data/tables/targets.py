"""The label and split columns of a node table."""

import re

import numpy as np

from gnnrun.config import TableDataset
from gnnrun.data.graph import TEST, TRAIN, UNLABELLED, UNUSED, VAL, splits_from_masks
from gnnrun.data.tables.sheet import Sheet, folded
from gnnrun.errors import GnnrunError

NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?", re.IGNORECASE)
GAP_WORDS = {"na", "n/a", "nan", "null", "#n/a", "<na>", "?", "\\n"}
ROLES = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "dev"), VAL),
    **dict.fromkeys(("test", "testing"), TEST),
    **dict.fromkeys(
        ("", "none", "unused", "predict", "unlabeled", "unlabelled", *GAP_WORDS), UNUSED
    ),
}
FLAGS = {"1": True, "true": True, "0": False, "false": False, "": False}
HELD_OUT = 0.2


def read_labels(nodes: Sheet, column: int, dataset: TableDataset) -> tuple[np.ndarray, list[str]]:
    values, codes = _distinct(nodes, column)
    gaps = {"", *(dataset.unlabelled or ())}
    gap_words = {value for value in values if value.lower() in GAP_WORDS}
    numeric = all(NUMBER.fullmatch(value) for value in set(values) - gaps - gap_words)
    if dataset.unlabelled is None and numeric:
        gaps |= gap_words
    elif dataset.unlabelled is None and gap_words and "" not in values:  # Else gaps are empty.
        word = min(gap_words)
        raise nodes.fault(
            int((codes == values.index(word)).argmax()),
            column,
            f"{word} could be a class or a missing label. Set dataset.unlabelled=[{word}] if it is "
            "missing, or dataset.unlabelled=[] if it is a class.",
        )
    # Spellings of one class are merged. In a column with gaps, pandas writes class 3 as 3.0.
    spelled = {
        v: re.sub(r"(?<=\d)[.,]0+$", "", v) if numeric else v for v in values if v not in gaps
    }
    counts = dict(zip(values, np.bincount(codes), strict=True))
    names = {
        folded(spelled[value]): spelled[value] for value in sorted(spelled, key=lambda v: counts[v])
    }
    is_number = all(map(NUMBER.fullmatch, names))
    keys = sorted(names, key=lambda key: (float(key.replace(",", ".")) if is_number else 0, key))
    index = {key: position for position, key in enumerate(keys)}
    lookup = [UNLABELLED if value in gaps else index[folded(spelled[value])] for value in values]
    return np.array(lookup)[codes], [names[key] for key in keys]


def require_classes(nodes: Sheet, column: int, labels: np.ndarray, classes: list[str]) -> None:
    where, labelled = (
        f"{nodes.path}, column {nodes.names[column]},",
        int((labels != UNLABELLED).sum()),
    )
    if len(classes) < 2:
        found = f"a single class, {classes[0]}" if classes else "no labels"
        raise GnnrunError(
            f"{where} has {found}. Label nodes of two classes or more, or set another dataset.label."
        )
    numeric = all(map(NUMBER.fullmatch, classes))
    fractional = numeric and any(re.search(r"[.,]", name) for name in classes)
    mostly_distinct = len(classes) > max(10, labelled / (5 if numeric else 2))
    if mostly_distinct or (fractional and len(classes) > 10):
        kind = "a continuous number" if numeric else "an id or free text"
        raise GnnrunError(
            f"{where} looks like {kind}: {len(classes):,} different values in {labelled:,} rows, such "
            f"as {classes[0]} and {classes[-1]}. gnnrun predicts classes, so bin the values, or set "
            "another dataset.label."
        )


def read_split(
    nodes: Sheet, dataset: TableDataset, taken: set[int | None]
) -> tuple[np.ndarray | None, list[int]]:
    """The stored split, if there is one, and the columns that describe a split."""
    if dataset.split not in (None, "none"):
        columns = [nodes.column(str(dataset.split), "dataset.split")]
    else:
        columns = [column for column in nodes.usual({"split"}) if column not in taken]
        others = nodes.usual({"set", "subset", "partition", "fold", "mask", "role", "dataset"})
        columns = columns or [
            c
            for c in others
            if c not in taken and {v.lower() for v in _distinct(nodes, c)[0]} <= ROLES.keys()
        ]
    masks = [
        nodes.usual({f"{n}mask" for n in names})
        for names in (["train"], ["val", "valid"], ["test"])
    ]
    if not columns and all(masks):
        columns = [found[0] for found in masks]
        roles = (
            None
            if dataset.split
            else splits_from_masks(*(_mapped(nodes, c, FLAGS, "true or false") for c in columns))
        )
        return roles, columns
    if not columns or dataset.split == "none":
        return None, columns
    return _mapped(nodes, columns[0], ROLES, "train, val, test or empty")[None].astype(
        np.int8
    ), columns[:1]


def hold_out_validation(roles: np.ndarray) -> None:
    train = np.random.default_rng(0).permutation(np.flatnonzero(roles == TRAIN))
    roles[train[: round(HELD_OUT * len(train))]] = VAL


def _distinct(nodes: Sheet, column: int) -> tuple[list[str], np.ndarray]:
    """A column's values, with "" for gaps, and each row's index into them."""
    index: dict[str, int] = {}
    codes = np.array([index.setdefault(cell, len(index)) for cell in nodes.texts(column)])
    return list(index), codes


def _mapped(
    nodes: Sheet, column: int, meanings: dict[str, int] | dict[str, bool], allowed: str
) -> np.ndarray:
    values, codes = _distinct(nodes, column)
    for code, value in enumerate(values):
        if value.lower() not in meanings:
            problem = (
                f"{value} is not {allowed}. Correct it, or set dataset.split=none to draw a split."
            )
            raise nodes.fault(int((codes == code).argmax()), column, problem)
    return np.array([meanings[value.lower()] for value in values])[codes]
