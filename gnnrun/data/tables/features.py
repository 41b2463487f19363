"""A node table's columns -> blocks of features, each read as numbers, dates or text."""

import itertools
import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from gnnrun.config import TableDataset
from gnnrun.data.graph import Matrix
from gnnrun.data.tables import encoders
from gnnrun.data.tables.encoders import LEFT_OUT, Encoder
from gnnrun.data.tables.numbers import read_numbers
from gnnrun.data.tables.sheet import Sheet, folded
from gnnrun.errors import GnnrunError

MOST_LISTED = 12
DAY_FIRST = (
    "%d/%m/%y",
    "%d-%b-%y",
    "%d/%m/%Y",
    "%d.%m.%Y",
    "%d-%m-%Y",
    "%d-%b-%Y",
    "%d %b %Y",
    "%d %B %Y",
)
MONTH_FIRST = ("%m/%d/%y", "%m/%d/%Y", "%m-%d-%Y", "%b %d, %Y", "%B %d, %Y")
TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
CODE = re.compile(r"0*(\d+)([.,]0+)?")
FLAGS = {"true": "1", "false": "0"}
WAY_OUT = ", or set dataset.ignore=[{0}] or dataset.categorical=[{0}]"


def fit_features(
    nodes: Sheet, columns: Sequence[int], dataset: TableDataset
) -> tuple[list[Matrix], list[Encoder], list[str]]:
    """A block for each useful column, every column's encoder, and notes on what was done."""
    categorical = _categorical(nodes, columns, dataset)
    others = [column for column in columns if column not in categorical]
    numbers = read_numbers(nodes, others, dataset.decimal, WAY_OUT)
    for column in _zero_padded(nodes, numbers):
        del numbers[column]
    blocks, fitted = [], []
    for column in columns:
        values = _texts(nodes, column) if column in categorical else _values(nodes, column, numbers)
        encoder = encoders.fit(nodes.names[column], values, column in categorical)
        fitted.append(encoder)
        if encoder["kind"] not in LEFT_OUT:
            blocks.append(encoders.apply(encoder, values))
    return blocks, fitted, _describe(fitted)


def reuse_features(
    nodes: Sheet, fitted: Sequence[Encoder], decimal: str | None
) -> tuple[list[Matrix], list[str]]:
    """The blocks that a trained model reads, and notes on the columns that look unfamiliar."""
    used = [
        (nodes.column(encoder["name"], "the model was trained with it"), encoder)
        for encoder in fitted
        if encoder["kind"] not in LEFT_OUT
    ]
    numeric = [column for column, encoder in used if encoder["kind"] == "number"]
    numbers = read_numbers(nodes, numeric, decimal, way_out="")
    blocks, notes = [], []
    for column, encoder in used:
        values = _values(nodes, column, numbers) if column in numeric else _texts(nodes, column)
        if column in numeric and values.dtype == object:
            problem = "is no number or clear date (2024-12-31), which the model was trained on"
            raise _unusable(nodes, column, values, problem)
        if encoder["kind"] == "category" and _all_unknown(values, encoder["values"]):
            problem = f"and all the rest are new to the model, which knows {encoder['values'][0]}"
            raise _unusable(nodes, column, values, problem)
        blocks.append(encoders.apply(encoder, values))
        notes += encoders.surprises(encoder, values)
    return blocks, notes


def _all_unknown(values: np.ndarray, known: list[str]) -> bool:
    """In a file of some size, that is another spelling, and not a new category."""
    return (values != "").sum() > encoders.FEW_VALUES and set(values).isdisjoint(known)


def _unusable(nodes: Sheet, column: int, values: np.ndarray, problem: str) -> GnnrunError:
    row = int((values != "").argmax())
    return nodes.fault(row, column, f"{values[row]} {problem}. Correct the column, or empty it.")


def _categorical(nodes: Sheet, columns: Sequence[int], dataset: TableDataset) -> set[int]:
    chosen = {nodes.column(name, "dataset.categorical") for name in dataset.categorical}
    if taken := chosen.difference(columns):
        raise GnnrunError(
            f"{nodes.names[min(taken)]} is the id, label or split, or is ignored, so it is no "
            "feature. Remove it from dataset.categorical."
        )
    return chosen


def _values(nodes: Sheet, column: int, numbers: dict[int, np.ndarray]) -> np.ndarray:
    """Takes the column out of `numbers`, so that a wide table is not held twice."""
    values = numbers.pop(column) if column in numbers else _dates(nodes, column)
    return _texts(nodes, column) if values is None else values


def _texts(nodes: Sheet, column: int) -> np.ndarray:
    @cache
    def spelled(cell: str) -> str:
        """The same for 02139, 2139 and 2139.0, and for True and 1, as programs resave them."""
        text = folded(cell)
        return code[1] if (code := CODE.fullmatch(text)) else FLAGS.get(text, text)

    return np.array(list(map(spelled, nodes.texts(column))), object)


def _dates(nodes: Sheet, column: int) -> np.ndarray | None:
    """Dates as seconds, if exactly one spelling fits them all. 01/02/2024 alone stays text."""
    filled = f"WHERE c{column} IS NOT NULL"
    (first,) = nodes.one(f"c{column}", filled) or [""]
    if not re.search(r"\d{4}|\d[/-]\w+[/-]\d", first):
        return None
    year_first = f"regexp_matches(c{column}, '^[0-9]{{4}}[-/]')"
    readings = [f"CASE WHEN {year_first} THEN TRY_CAST(c{column} AS TIMESTAMP) END"]
    for order in (DAY_FIRST, MONTH_FIRST):
        readings.append(f"try_strptime(c{column}, {[d + time for time in TIMES for d in order]})")
    fitting = [date for date in readings if not nodes.one("row", f"{filled} AND {date} IS NULL")]
    if len(fitting) != 1:
        return None
    return nodes.query(f"coalesce(epoch({fitting[0]}), 'nan') AS v").fetchnumpy()["v"]


def _zero_padded(nodes: Sheet, numbers: dict[int, np.ndarray]) -> list[int]:
    """Columns of codes, such as the postcode 02139, whose size means nothing."""
    whole = [
        c for c, values in numbers.items() if (values > 99).any() and not (values % 1 > 0).any()
    ]
    padded = ", ".join(f"bool_or(regexp_full_match(c{column}, '0[0-9]{{2,}}'))" for column in whole)
    return list(itertools.compress(whole, nodes.one(padded))) if whole else []


def _describe(fitted: Sequence[Encoder]) -> list[str]:
    by_treatment: dict[str, list[str]] = {}
    for encoder in fitted:
        by_treatment.setdefault(encoders.treatment(encoder), []).append(encoder["name"])
    notes = []
    for treatment, names in by_treatment.items():
        more = f" and {len(names) - MOST_LISTED:,} more" if len(names) > MOST_LISTED else ""
        notes.append(f"{', '.join(names[:MOST_LISTED])}{more}: {treatment}")
    return notes
