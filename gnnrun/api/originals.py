"""Ids and labels as text, which is how a run knows them -> the values that the user gave."""

import ast
import glob
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

import numpy as np
import pandas

from gnnrun.data.tables.database import connect
from gnnrun.data.tables.frames import Description, as_cells, read_descriptions
from gnnrun.data.tables.sheet import matching

WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")
FLAGS = {"True": True, "False": False, "true": True, "false": False}
PARSERS: dict[str, Callable[[str], Any]] = {
    "UUID": UUID,
    "Decimal": Decimal,
    "date": date.fromisoformat,
    "bytes": str.encode,
    "int": int,
    "frozenset": lambda text: frozenset(_literal(text)),
}


def as_given(texts: np.ndarray, columns: Sequence[pandas.Series]) -> pandas.Series:
    """For each text, the value in `columns` that reads as it. Empty text is a gap. Text from a
    file without types becomes a whole number or a flag if all such text is one."""
    columns = [column for column in map(_candidates, columns) if len(column)]
    cells = np.concatenate([np.empty(0, object), *map(as_cells, columns)])
    texts = texts.astype(object, copy=False)
    if np.array_equal(cells, texts):  # Ids usually come back in order, and then need no look-up.
        return _joined(columns)
    codes, distinct = pandas.factorize(texts)
    first = np.flatnonzero(~pandas.Index(cells, dtype=object).duplicated())
    found = pandas.Index(cells[first], dtype=object).get_indexer(distinct)
    places = np.append(first, -1)[found]

    is_new = (found < 0) & (distinct != "")
    if is_new.any() or not columns:
        places[is_new] = len(cells) + np.arange(is_new.sum())
        is_text = bool(columns) and pandas.api.types.is_string_dtype(columns[0])
        columns.append(pandas.Series(distinct[is_new]) if is_text else _inferred(distinct[is_new]))
    places[distinct == ""] = -1
    values = _joined(columns)
    if (places < 0).any() and isinstance(values.dtype, np.dtype) and values.dtype.kind in "biu":
        values = values.convert_dtypes()  # NumPy's whole numbers and flags cannot hold a gap.
    taken = values.array.take(places[codes], allow_fill=True)
    return pandas.Series(taken, dtype=values.dtype)


def _candidates(column: pandas.Series) -> pandas.Series:
    """The values that may be an id or a class. Objects are not merged, as 1 equals True."""
    present = column.dropna()
    return present if column.dtype == object else present.drop_duplicates()


def _joined(columns: Sequence[pandas.Series]) -> pandas.Series:
    """In the type of the first, if that loses nothing."""
    values = pandas.concat(columns, ignore_index=True)
    dtype = columns[0].dtype
    if values.dtype == dtype:
        return values
    if isinstance(dtype, pandas.CategoricalDtype):
        added = pandas.Index(values.unique()).difference(dtype.categories, sort=False)
        categories = dtype.categories.append(added) if len(added) else dtype.categories
        return values.astype(pandas.CategoricalDtype(categories, dtype.ordered))
    with suppress(ValueError, TypeError, OverflowError):
        narrowed = values.astype(dtype)
        if narrowed.tolist() == values.tolist():
            return narrowed
    return values


def _inferred(texts: np.ndarray) -> pandas.Series:
    if all(map(WHOLE.fullmatch, texts)):
        return pandas.Series(texts.astype(np.int64))
    if FLAGS.keys() >= set(texts):
        return pandas.Series(texts).map(FLAGS)
    return pandas.Series(texts)


def stored_column(path: Path, name: str) -> pandas.Series | None:
    """The filled cells of a Parquet file's column, in the type that they were saved from."""
    if path.suffix.lower() not in (".parquet", ".pq") or not path.exists():
        return None
    file = glob.escape(str(path))  # DuckDB would read brackets in a path as a pattern.
    with connect() as db:
        table = db.read_parquet(file)
        described = read_descriptions(db, file)
        places = matching(name, [each["name"] for each in described] or table.columns)
        if not places:
            return None
        cells = table.select(f"#{places[0] + 1} AS cell").filter("cell IS NOT NULL")
        if str(cells.types[0]) == "TIMESTAMP WITH TIME ZONE":
            return None
        column = cells.df()["cell"]
    return _with_type(column, described[places[0]]) if described else column


def _with_type(column: pandas.Series, description: Description) -> pandas.Series:
    if "categories" in description:
        dtype = pandas.CategoricalDtype(description["categories"], description["ordered"])
        return column.astype(dtype)
    if classes := description.get("classes"):
        if classes == ["str"]:
            return column.astype(object)
        texts = set(description.get("texts", ()))
        parse = PARSERS.get(classes[0], _literal) if len(classes) == 1 else _literal
        values = [text if text in texts else parse(text) for text in column]
        return pandas.Series(values, dtype=object)
    # A type may need a library that this machine lacks, or have been stored in another form.
    with suppress(TypeError, ValueError, ImportError):
        dtype = pandas.api.types.pandas_dtype(description["dtype"])
        if isinstance(dtype, pandas.DatetimeTZDtype):
            column = column.dt.tz_localize("UTC")
        if dtype.kind == "m":
            column = pandas.to_timedelta(column, unit="s")
        return column.astype(dtype)
    return column


def _literal(text: str) -> Any:
    """A number or a tuple, if the text was written from one, and otherwise the text."""
    if WHOLE.fullmatch(text):
        return int(text)
    if text.startswith("["):
        with suppress(ValueError, SyntaxError):
            return _as_tuple(ast.literal_eval(text))
    return text


def _as_tuple(value: Any) -> Any:
    return tuple(map(_as_tuple, value)) if isinstance(value, list) else value
