"""The label columns of a node table: which task they set, and their values."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gnnrun.config.datasets import TableDataset
from gnnrun.config.ranges import MAX_CLASSES
from gnnrun.data.graph import UNLABELLED, Codebook
from gnnrun.data.labels import FEW_AMOUNTS, FEW_CODES, Labels, amounts, flags, task_of_numbers
from gnnrun.data.tables import lists, numbers
from gnnrun.data.tables.classes import (
    NOT_A_NUMBER,
    ask_about_gaps,
    match_classes,
    named_gaps,
    read_classes,
)
from gnnrun.data.tables.column import Column, cell_fault, folded, without_floats
from gnnrun.data.tables.sheet import Sheet
from gnnrun.data.tables.split import FLAGS
from gnnrun.errors import GnnrunError

CURRENCY = re.compile("[$€£¥]")
DECIMAL_POINT = re.compile(r"-?(0\.\d+|\d+\.(\d\d?|\d{4,}))")  # It cannot group thousands.


def read_labels(nodes: Sheet, indices: Sequence[int], dataset: TableDataset) -> Labels:
    columns = list(nodes.columns(indices))
    task = _task(nodes, columns, dataset)
    if task == "classification":
        return read_classes(columns[0], dataset.unlabelled)
    if task == "regression":
        values = _amounts(nodes, columns[0], dataset, None)
        if dataset.unlabelled is None:
            _ask_about_placeholder(columns[0], values)
        labels = amounts(values, columns[0].name)
    elif len(columns) > 1:
        labels = _from_flags(columns, dataset)
    else:
        labels = _from_lists(columns[0], dataset, None)
    assert labels.values is not None
    known = labels.values[labels.labels != UNLABELLED]
    if not len(known) or (known == known[0]).all():
        raise GnnrunError(
            f"In {nodes.path}, all the nodes that have {columns[0].name} have the same. Label more "
            "nodes, or set another dataset.label."
        )
    return labels


def match_labels(
    nodes: Sheet, indices: Sequence[int], dataset: TableDataset, codebook: Codebook
) -> tuple[Labels, np.ndarray]:
    """The labels as a trained model knows them, and the text of any class that it does not know."""
    task, classes = codebook["task"], codebook["classes"]
    columns = list(nodes.columns(indices))
    if not columns:  # A file of new nodes need not have any.
        columns = [Column(nodes.path, "", [""], np.zeros(nodes.one("count(*)")[0], np.int64))]
    if task == "classification":
        merges = codebook["merges_classes"]
        labels, others = match_classes(columns[0], dataset.unlabelled, classes, merges)
        return Labels(task, labels, classes), others
    if task == "regression":
        found = amounts(_amounts(nodes, columns[0], dataset, codebook["decimal"]), classes[0])
    elif len(columns) > 1:
        found = replace(_from_flags(columns, dataset), classes=classes)
    else:
        found = _from_lists(columns[0], dataset, classes)
    return found, np.full(len(found.labels), "", object)


def _task(nodes: Sheet, columns: Sequence[Column], dataset: TableDataset) -> str:
    if len(columns) > 1 or dataset.label_separator is not None:
        if dataset.task not in ("auto", "multilabel"):
            raise GnnrunError(
                f"dataset.task={dataset.task} takes one label for each node. Name one column in "
                "dataset.label, with no dataset.label_separator."
            )
        if len(columns) > 1 and dataset.label_separator is not None:
            raise GnnrunError("dataset.label_separator is for one column of lists. Remove it.")
        return "multilabel"
    if dataset.task != "auto":
        return dataset.task
    column = _without_named_gaps(columns[0], dataset)
    if column.filled and all(cell[0] + cell[-1] == "[]" for cell in column.filled):
        return "multilabel"
    if lists.list_kind(column) == "set":
        cell = max(column.filled, key=lambda cell: len(lists.items(cell)))
        separator = next((sign for sign in ";|," if sign in cell), " ")
        problem = (
            f'{cell[:60]} could be several labels or one class. Set dataset.label_separator="'
            f'{separator}" for several, or dataset.task=classification for one.'
        )
        raise column.fault(cell, problem)
    without_unit = numbers.without_unit(column)[0]
    # By distinct values, as most prices may well be "Free".
    is_numeric = max(fits.mean() for fits in numbers.numeric_values(without_unit).values()) > 0.5
    are_codes = any(re.fullmatch(r"0\d+", cell) for cell in column.filled)
    if len(column.filled) <= FEW_AMOUNTS or are_codes or not is_numeric:
        return "classification"
    values = _amounts(nodes, columns[0], dataset, None)
    known = values[~np.isnan(values) & (values != UNLABELLED)]
    return task_of_numbers(known, FEW_CODES, f"{column.path}, column {column.name},")


def _without_named_gaps(column: Column, dataset: TableDataset) -> Column:
    gaps = named_gaps(column, dataset.unlabelled or ())
    return column.merged(["" if value in gaps else value for value in column.values])


def _amounts(
    nodes: Sheet, column: Column, dataset: TableDataset, if_unsure: str | None
) -> np.ndarray:
    column = numbers.without_unit(_without_named_gaps(column, dataset))[0]
    if not numbers.conventions(column):
        raise numbers.not_a_number(column, ", or set dataset.task=classification")
    currencies = {sign for cell in column.filled for sign in CURRENCY.findall(cell)}
    if len(currencies) > 1:
        cell = next(cell for cell in column.filled if min(currencies) in cell)
        raise column.fault(
            cell, f"the amounts are in {' and '.join(sorted(currencies))}. Convert them."
        )
    cells = (cell for row in nodes.head for cell in row if cell)
    is_plain = nodes.delimiter in (",", None) and not any("," in cell for cell in column.values)
    if is_plain or any(map(DECIMAL_POINT.fullmatch, cells)):
        if_unsure = "point"
    return numbers.read_numbers(nodes, {}, {0: column}, dataset.decimal, if_unsure)[0][0]


def _ask_about_placeholder(column: Column, values: np.ndarray) -> None:
    """A recurring amount that is the only negative one, or that lies far beyond all the others."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    for end, others in ((0, distinct[1:]), (-1, distinct[:-1])) if len(distinct) > 3 else ():
        value = distinct[end]
        is_far = abs(others - value).min() > 3 * np.ptp(others)
        if counts[end] >= 3 and value != 0 and (is_far or value < 0 <= others.min()):
            cell = column.values[column.codes[np.argmax(values == value)]].removesuffix(".0")
            problem = (
                f"{cell} could be an amount or a missing label. Set dataset.unlabelled=[{cell}] "
                "for missing, or dataset.unlabelled=[] for an amount."
            )
            raise cell_fault(column.path, int(np.argmax(values == value)), column.name, problem)


def _from_flags(columns: Sequence[Column], dataset: TableDataset) -> Labels:
    matrix = np.empty((len(columns[0].codes), len(columns)), np.int8)
    for index, original in enumerate(columns):
        column = _without_named_gaps(original, dataset)
        keys = [value.lower() for value in without_floats(column.values)]
        is_flag = np.array([key in FLAGS for key in keys])
        if not (is_flag | column.is_gap).all():
            value = column.first(~is_flag & ~column.is_gap)
            raise column.fault(value, f"{value[:60]} is not 0 or 1. Correct or empty it.")
        values = np.where(column.is_gap, UNLABELLED, [FLAGS.get(key, 0) for key in keys])
        matrix[:, index] = values[column.codes]
    is_gap = matrix == UNLABELLED
    if (is_partial := is_gap.any(axis=1) & ~is_gap.all(axis=1)).any():
        row = int(is_partial.argmax())
        problem = "this label is empty and others are not. Write 0 for no, or empty them all."
        raise cell_fault(columns[0].path, row, columns[is_gap[row].argmax()].name, problem)
    return flags(matrix, ~is_gap[:, 0], [column.name for column in columns])


def _from_lists(column: Column, dataset: TableDataset, classes: list[str] | None) -> Labels:
    """An empty cell marks a node to predict, and [] a node that has none of the labels."""
    gaps = named_gaps(column, dataset.unlabelled or ())
    if classes is not None or dataset.unlabelled is None:
        gaps |= {value for value in column.values if value.lower() in NOT_A_NUMBER}
    if classes is None and dataset.unlabelled is None:
        ask_about_gaps(column.merged(["" if value in gaps else value for value in column.values]))
    members = [[] if cell in gaps else _members(cell, dataset) for cell in column.values]
    if _are_flags(members, column):
        width = max(map(len, members))
        matrix = np.array([[float(flag) for flag in each] or [0] * width for each in members])
        is_labelled = np.array([bool(each) for each in members])
        places = classes or [str(position) for position in range(width)]
        if len(places) != width:
            raise column.fault(
                column.filled[0], f"the model has {len(places)} labels. Give as many."
            )
        return flags(matrix[column.codes], is_labelled[column.codes], places)
    if classes is None:
        names = {folded(name): name for each in reversed(members) for name in each}
        in_order = sorted(names, key=lambda key: key.zfill(20) if key.isdigit() else key)
        classes = [names[key] for key in in_order]
    if len(classes) > MAX_CLASSES:
        raise GnnrunError(
            f"{column.path}, column {column.name}, lists {len(classes):,} different labels, and "
            f"the most is {MAX_CLASSES:,}. Check dataset.label_separator."
        )
    place_of = {folded(name): place for place, name in enumerate(classes)}
    matrix = np.zeros((len(members), len(classes)), bool)
    for row, each in zip(matrix, members, strict=True):
        row[[place_of[key] for key in map(folded, each) if key in place_of]] = True
    is_labelled = ~column.test(gaps.__contains__)
    return flags(matrix[column.codes], is_labelled[column.codes], classes)


def _are_flags(members: Sequence[list[str]], column: Column) -> bool:
    """Whether each cell is a row of 0 and 1 with one for each label, and no list of names."""
    rows = [each for each in members if each]
    is_even = len({len(row) for row in rows}) == 1 and len(rows[0]) > 1
    if not is_even or not all(lists.NUMBER_LIST.fullmatch(" ".join(row)) for row in rows):
        return False
    values = {float(item) for row in rows for item in row}
    if any(value % 1 for value in values):
        problem = "the labels are lists of fractions. Give 0 or 1 for each label, or their names."
        raise column.fault(column.filled[0], problem)
    return values <= {0, 1}


def _members(cell: str, dataset: TableDataset) -> list[str]:
    separator = dataset.label_separator
    if separator is None or cell[0] + cell[-1] == "[]":
        return lists.spelled_items(cell)
    return [name for part in cell.split(separator) if (name := part.strip())]
