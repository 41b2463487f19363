"""The label and split columns of a node table."""

import re

import numpy as np

from gnnrun.config import TableDataset
from gnnrun.data.graph import TEST, TRAIN, UNLABELLED, UNUSED, VAL
from gnnrun.data.masks import hold_out, splits_from_masks
from gnnrun.data.tables.sheet import Sheet, folded
from gnnrun.errors import GnnrunError, suggest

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
MASKS = {TRAIN: {"trainmask"}, VAL: {"valmask", "validmask"}, TEST: {"testmask"}}
FEW_CLASSES = 10


def read_labels(
    nodes: Sheet, column: int | None, dataset: TableDataset
) -> tuple[np.ndarray, list[str]]:
    if column is None:
        return np.full(nodes.one("count(*)")[0], UNLABELLED), []
    values, codes = _distinct(nodes, column)
    gaps = _gaps(nodes, column, values, codes, dataset)
    numeric = all(NUMBER.fullmatch(v) or v.lower() in GAP_WORDS for v in set(values) - gaps)
    spelled = {value: value for value in values if value not in gaps}
    if numeric:  # In a column with gaps, pandas writes class 3 as 3.0.
        spelled = {value: re.sub(r"(?<=\d)[.,]0+$", "", value) for value in spelled}
    # Spellings of one class are merged, and the commonest names it.
    counts = dict(zip(values, np.bincount(codes), strict=True))
    rarest_first = sorted(spelled, key=lambda value: counts[value])
    names = {folded(spelled[value]): spelled[value] for value in rarest_first}
    keys = sorted(names)
    if all(map(NUMBER.fullmatch, keys)):
        keys.sort(key=lambda key: float(key.replace(",", ".")))
    index = {key: position for position, key in enumerate(keys)}
    lookup = [UNLABELLED if value in gaps else index[folded(spelled[value])] for value in values]
    return np.array(lookup)[codes], [names[key] for key in keys]


def _gaps(
    nodes: Sheet, column: int, values: list[str], codes: np.ndarray, dataset: TableDataset
) -> set[str]:
    """The values that mean "no label"."""
    if dataset.unlabelled is not None:
        return {"", *dataset.unlabelled}
    gap_words = {value for value in values if value.lower() in GAP_WORDS}
    if all(map(NUMBER.fullmatch, set(values) - gap_words - {""})):
        gaps, doubtful = {"", *gap_words}, {"-1"} if {"-1", "0"} <= set(values) else set()
    else:
        gaps, doubtful = {""}, gap_words
    if doubtful and "" not in values:  # A file that has empty labels marks its gaps that way.
        words = ",".join(sorted(doubtful))
        problem = (
            f"{words} could be a class or a missing label. Set dataset.unlabelled=[{words}] for "
            "missing, or dataset.unlabelled=[] for a class."
        )
        raise nodes.fault(int((codes == values.index(min(doubtful))).argmax()), column, problem)
    return gaps


def check_labels(
    nodes: Sheet, column: int, labels: np.ndarray, classes: list[str], dataset: TableDataset
) -> str:
    """Refuse labels that are no classes; otherwise describe them."""
    name, labelled = nodes.names[column], int((labels != UNLABELLED).sum())
    for word in dataset.unlabelled or ():
        if not nodes.one("row", f"WHERE c{column} = ?", word):
            raise GnnrunError(f"No label is {word} (dataset.unlabelled). {suggest(word, classes)}")
    if len(classes) < 2:
        found = f"a single class, {classes[0]}" if classes else "no labels"
        raise GnnrunError(
            f"{nodes.path}, column {name}, has {found}. Label nodes of two classes or more, or "
            "set another dataset.label."
        )
    numeric = all(map(NUMBER.fullmatch, classes))
    fractional = numeric and any(re.search(r"[.,]", each) for each in classes)
    most = FEW_CLASSES if fractional else max(FEW_CLASSES, labelled / (5 if numeric else 2))
    if len(classes) > most:
        kind = "a continuous number" if numeric else "an id or free text"
        raise GnnrunError(
            f"{nodes.path}, column {name}, looks like {kind}: {len(classes):,} different values in "
            f"{labelled:,} rows, such as {classes[0]} and {classes[-1]}. gnnrun predicts classes, "
            "so bin the values, or set another dataset.label."
        )
    return f"{name}: label, {len(classes):,} classes, {len(labels) - labelled:,} nodes to predict"


def read_split(
    nodes: Sheet, dataset: TableDataset, taken: set[int | None]
) -> tuple[np.ndarray | None, list[int], list[str]]:
    """The stored split if there is one, the columns that describe a split, and notes."""
    masks = {role: found[0] for role, names in MASKS.items() if (found := nodes.usual(names))}
    roles = _role_column(nodes, dataset, taken)
    columns = [*([] if roles is None else [roles]), *masks.values()]  # Never features.
    names = ", ".join(nodes.names[column] for column in columns)
    if not columns or dataset.split == "none":
        return None, columns, [f"{names}: left out"] if columns else []
    if roles is None:
        flags = {role: _mapped(nodes, c, FLAGS, "true or false") for role, c in masks.items()}
        splits, notes = splits_from_masks(flags)
    else:
        splits = _mapped(nodes, roles, ROLES, "train, val, test or empty").astype(np.int8)[None]
        notes = [] if VAL in splits else [hold_out(splits, TRAIN)]
    return splits, columns, [f"{names}: split", *notes]


def _role_column(nodes: Sheet, dataset: TableDataset, taken: set[int | None]) -> int | None:
    if dataset.split is not None and dataset.split != "none":
        return nodes.column(dataset.split, "dataset.split")
    found = nodes.usual({"split"}) + [
        column
        for column in nodes.usual({"set", "subset", "partition", "fold", "mask", "role", "dataset"})
        if {value.lower() for value in _distinct(nodes, column)[0]} <= ROLES.keys()
    ]
    return next((column for column in found if column not in taken), None)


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
