"""A column of classes."""

import re
from collections.abc import Sequence

import numpy as np

from gnnrun.data.graph import UNLABELLED
from gnnrun.data.labels import Labels
from gnnrun.data.tables.column import Column, folded, look_up, without_floats
from gnnrun.errors import GnnrunError, suggest

NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?", re.IGNORECASE)
NOT_A_NUMBER = {"nan", "null", "#n/a", "<na>", "\\n"}  # What programs write for a missing one.
DOUBTFUL = {*NOT_A_NUMBER, "na", "n/a", "?", "unknown", "unlabelled", "unlabeled"}
FEW_CLASSES = 10


def read_classes(column: Column, unlabelled: Sequence[str] | None) -> Labels:
    """Spellings of one class are merged, and the commonest names it."""
    gaps = ask_about_gaps(column) if unlabelled is None else named_gaps(column, unlabelled)
    spelled = column.merged(without_floats(["" if v in gaps else v for v in column.values]))
    rarest_first = [spelled.values[place] for place in np.argsort(spelled.counts, kind="stable")]
    names = {folded(value): value for value in rarest_first if value}
    keys = sorted(names)
    if all(map(NUMBER.fullmatch, keys)):
        keys.sort(key=lambda key: float(key.replace(",", ".")))
    classes = [names[key] for key in keys]
    for word in unlabelled or ():
        if named_gaps(column, [word]) == {""}:
            raise GnnrunError(f"No label is {word} (dataset.unlabelled). {suggest(word, classes)}")
    index = {key: position for position, key in enumerate(keys)}
    labels = np.array([index.get(folded(value), UNLABELLED) for value in spelled.values])
    _require_classes(column, classes, int(spelled.counts[labels != UNLABELLED].sum()))
    return Labels("classification", labels[spelled.codes], classes)


def match_classes(
    column: Column, unlabelled: Sequence[str] | None, classes: Sequence[str], merges: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The labels under a trained model's classes, and the text of those of no such class."""
    gaps = named_gaps(column, unlabelled or ())
    values = ["" if value in gaps else value for value in column.values]
    labels = look_up(values, classes, merges)
    is_other = (labels == UNLABELLED) & ~column.test(lambda v: v.lower() in (*DOUBTFUL, "-1"))
    others = np.where(is_other, np.array(values, object), "")
    return labels[column.codes], others[column.codes]


def named_gaps(column: Column, words: Sequence[str]) -> set[str]:
    spellings = {*words, *(f"{word}.0" for word in words)}  # As pandas writes a number.
    return {"", *spellings.intersection(column.values)}


def ask_about_gaps(column: Column) -> set[str]:
    """The values that mean "no label". One that could be a class is asked about."""
    doubtful = {value for value in column.values if value.lower() in DOUBTFUL}
    gaps = {""}
    if all(map(NUMBER.fullmatch, set(column.values) - doubtful - gaps)):
        gaps |= {value for value in doubtful if value.lower() in NOT_A_NUMBER}
        numbers = dict(zip(without_floats(column.values), column.values, strict=True))
        if "0" in numbers and "-1" in numbers:
            doubtful.add(numbers["-1"])
    if doubtful - gaps:
        words = ",".join(sorted(doubtful))
        as_class = ",".join(sorted(gaps - {""}))
        problem = (
            f"{','.join(sorted(doubtful - gaps))} could be a class or a missing label. Set "
            f"dataset.unlabelled=[{words}] for missing, or dataset.unlabelled=[{as_class}] for "
            "a class."
        )
        raise column.fault(min(doubtful - gaps), problem)
    return gaps


def _require_classes(column: Column, classes: list[str], labelled: int) -> None:
    where = f"{column.path}, column {column.name},"
    if len(classes) < 2:
        found = f"a single class, {classes[0]}" if classes else "no labels"
        raise GnnrunError(
            f"{where} has {found}. Label nodes of two classes or more, or set another "
            "dataset.label."
        )
    if len(classes) > max(FEW_CLASSES, labelled / 2):
        raise GnnrunError(
            f"{where} looks like an id, free text or an amount: {len(classes):,} different values "
            f"in {labelled:,} rows, such as {classes[0]} and {classes[-1]}. Set another "
            "dataset.label, or dataset.task=regression for an amount."
        )
