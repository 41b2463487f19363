"""A DataFrame -> a Parquet file that the table reader takes like any other.

The file's metadata keeps what DuckDB would lose: each column's exact name, and its pandas type.
"""

import json
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas
from duckdb.sqltypes import DuckDBPyType
from pandas.api import types

from gnnrun.data.tables.database import connect
from gnnrun.data.tables.sheet import trimmed_sql
from gnnrun.errors import GnnrunError
from gnnrun.files import replacing

METADATA_KEY = "gnnrun.columns"
NULLABLE = {
    "boolean": "boolean",
    "integer": "Int64",
    "floating": "Float64",
    "mixed-integer-float": "Float64",
}
Description = dict[str, Any]


def write_frame(frame: pandas.DataFrame, path: Path) -> None:
    """The index is not written."""
    if frame.columns.empty:
        raise GnnrunError(f"{path} has no columns. Give it one row for each node or edge.")
    names = [as_text(name) or f"#{place + 1}" for place, name in enumerate(frame.columns)]
    columns = [column for _, column in frame.items()]
    stored = [storable(column) for column in columns]
    described = [_describe(*each) for each in zip(names, columns, stored, strict=True)]
    table = pandas.DataFrame(dict(zip(_distinct(names), stored, strict=True)), copy=False)
    metadata = duckdb.ConstantExpression(json.dumps(described))
    options = f"FORMAT parquet, KV_METADATA {{'{METADATA_KEY}': {metadata}}}"
    try:
        with replacing(path) as scratch, connect() as db:
            db.register("frame", table)
            db.execute(f"COPY frame TO {duckdb.ConstantExpression(str(scratch))} ({options})")
    except duckdb.OutOfMemoryException as error:
        raise MemoryError from error
    except (duckdb.Error, UnicodeError) as error:
        raise GnnrunError(
            f"{path} cannot be saved ({str(error)[:200]}). Check that its text is valid Unicode, "
            "and that the disk has room."
        ) from error


def read_descriptions(db: duckdb.DuckDBPyConnection, file: str) -> list[Description]:
    """One for each column, or none for a Parquet file that another program wrote."""
    query = "SELECT decode(value) FROM parquet_kv_metadata(?) WHERE key = ?::BLOB"
    found = db.execute(query, [file, METADATA_KEY]).fetchall()
    return json.loads(found[0][0]) if found else []


def cell_sql(place: int, kind: DuckDBPyType) -> str:
    """SQL for the trimmed text of a typed column, which is NULL for a gap."""
    value = f"#{place + 1}"
    text = f"CAST({value} AS VARCHAR)"
    if kind.id in ("float", "double"):
        # Whole numbers become floats, and gaps NaN, in a column with gaps that pandas wrote.
        whole = f"regexp_replace({text}, '[.]0$', '')"
        return f"if(isnan({value}), NULL, if({value} = trunc({value}), {whole}, {text}))"
    return text if kind.id.endswith(("int", "integer")) else trimmed_sql(text)


def as_cells(column: pandas.Series) -> np.ndarray:
    """The text that the table reader sees for each value, with "" for a gap."""
    with connect() as db:
        table = db.from_df(pandas.DataFrame({"value": storable(column)}))
        cells = table.select(f"coalesce({cell_sql(0, table.types[0])}, '') AS cell")
        return cells.fetchnumpy()["cell"]


def storable(column: pandas.Series) -> pandas.Series:
    """The column as numbers, flags, times, vectors or text, with its rows numbered from 0."""
    column = column.reset_index(drop=True)
    dtype = column.dtype
    if isinstance(dtype, pandas.CategoricalDtype):
        categories = pandas.Series(_plain_categories(dtype), dtype=object)
        return pandas.Series(storable(categories).array.take(column.cat.codes, allow_fill=True))
    if isinstance(dtype, pandas.SparseDtype):
        return storable(column.sparse.to_dense())
    if isinstance(dtype, pandas.PeriodDtype):
        return storable(column.dt.to_timestamp())
    if isinstance(dtype, pandas.ArrowDtype):
        return _from_objects(column.astype(object))
    if dtype.kind == "M":
        return pandas.to_datetime(column, utc=True).dt.tz_localize(None).dt.as_unit("us")
    if dtype.kind == "m":
        return column.dt.total_seconds()
    if dtype == np.float16:
        return column.astype(np.float32)
    if dtype.kind in "biuf":
        return column.copy()  # DuckDB needs the values side by side in memory.
    return _from_objects(column.astype(object))


def _from_objects(column: pandas.Series) -> pandas.Series:
    present = column.dropna()
    kind = types.infer_dtype(present)
    if kind in ("string", "empty"):
        return column.astype("string[python]")
    if kind in NULLABLE and abs(present).max() < 2 ** (63 if kind == "integer" else 53):
        return column.where(column.notna(), None).astype(NULLABLE[kind])
    if kind in ("datetime", "datetime64"):
        return storable(pandas.to_datetime(column, utc=True))
    if kind in ("timedelta", "timedelta64"):
        return storable(pandas.to_timedelta(column))
    if _are_vectors(present):
        return present.map(np.asarray).reindex(column.index).where(column.notna(), None)
    texts = pandas.Series([as_text(value) for value in present], present.index, "string[python]")
    return texts.reindex(column.index)


def _are_vectors(cells: pandas.Series) -> bool:
    """Whether DuckDB can store them as lists of numbers, which is quicker than as text."""
    first = cells.iloc[0]
    if isinstance(first, list):
        return all(type(cell) is list and set(map(type, cell)) == {float} for cell in cells)
    if not isinstance(first, np.ndarray) or first.dtype not in (np.float32, np.float64):
        return False
    return all(
        type(cell) is np.ndarray and cell.ndim == 1 and cell.dtype == first.dtype for cell in cells
    )


def as_text(value: object) -> str:
    """Any value as a cell. Collections are written whole, where NumPy would print an excerpt."""
    if isinstance(value, str):
        return str.__str__(value)
    value = plain(value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def plain(value: Any) -> Any:
    """With NumPy's and torch's values as Python's own, and every collection as a list."""
    if isinstance(value, np.datetime64 | datetime):
        return str(value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=repr)
    if isinstance(value, list | tuple):
        return [item if type(item) in (str, int, float) else plain(item) for item in value]
    return value


def _plain_categories(dtype: pandas.CategoricalDtype) -> list[Any]:
    if dtype.categories.dtype.kind in "biuf":
        return dtype.categories.tolist()
    return [as_text(category) for category in dtype.categories]


def _describe(name: str, column: pandas.Series, stored: pandas.Series) -> Description:
    dtype = column.dtype
    description: Description = {"name": name, "dtype": str(dtype)}
    if isinstance(dtype, pandas.CategoricalDtype):
        description |= {"categories": _plain_categories(dtype), "ordered": dtype.ordered}
    elif types.is_object_dtype(dtype) and isinstance(stored.dtype, pandas.StringDtype):
        present = column.dropna()
        classes = {kind.__name__ for kind in set(map(type, present))}
        description["classes"] = sorted(classes)
        if "str" in classes and "int" in classes:  # The text "7" is not the number 7.
            texts = (value for value in present if isinstance(value, str))
            description["texts"] = sorted({text for text in texts if text.lstrip("-").isdigit()})
    return description


def _distinct(names: Sequence[str]) -> list[str]:
    """DuckDB takes names that differ only in case for the same."""
    taken: dict[str, str] = {}
    for name in names:
        while name.lower() in taken:
            name += "_"
        taken[name.lower()] = name
    return list(taken.values())
