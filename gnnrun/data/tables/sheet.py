"""A table of text cells in DuckDB, and finding its columns by name."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas

from gnnrun.data.tables.column import Column, cell_fault
from gnnrun.errors import GnnrunError, suggest

HEAD_ROWS = 200
COLUMNS_AT_ONCE = 64  # Each query costs time in proportion to the table's width.
Row = Sequence[str | None]


@dataclass
class Sheet:
    """Cells are in the columns c0, c1, ... and are NULL where empty. No row is wholly empty."""

    db: duckdb.DuckDBPyConnection
    table: str
    path: Path
    width: int
    delimiter: str | None = None
    names: list[str] = field(default_factory=list)
    first_row: int = 0  # Where the data starts, below any title and header.
    has_header: bool = False

    @cached_property
    def head(self) -> Sequence[Row]:
        return self.db.sql(f"FROM {self.table} LIMIT {HEAD_ROWS}").fetchall()

    @property
    def rows(self) -> str:
        """SQL for the data rows, in order, numbered from 0 in the column `row`."""
        first = self.first_row
        return f"(SELECT rowid - {first} AS row, * FROM {self.table} WHERE rowid >= {first})"

    def query(self, select: str, rest: str = "", *parameters: Any) -> duckdb.DuckDBPyConnection:
        return self.db.execute(f"SELECT {select} FROM {self.rows} {rest}", parameters)

    def one(self, select: str, rest: str = "", *parameters: Any) -> Any:
        """The first row of the answer, or None."""
        return next(iter(self.query(select, f"{rest} LIMIT 1", *parameters).fetchall()), None)

    def texts(self, column: int) -> np.ndarray:
        """With "" for an empty cell."""
        return self.query(f"coalesce(c{column}, '') AS v").fetchnumpy()["v"]

    def columns(self, indices: Sequence[int]) -> Iterator[Column]:
        for start in range(0, len(indices), COLUMNS_AT_ONCE):
            batch = indices[start : start + COLUMNS_AT_ONCE]
            cells = ", ".join(f"coalesce(c{index}, '') AS v{index}" for index in batch)
            for index, texts in zip(batch, self.query(cells).fetchnumpy().values(), strict=True):
                codes, values = pandas.factorize(texts)
                yield Column(self.path, self.names[index], values.tolist(), codes)

    def cells(self, index: int) -> Column:
        return next(self.columns([index]))

    def start_at(self, row: int, header: bool) -> None:
        self.first_row, self.has_header = row + header, header
        cells = self.head[row] if header else [None] * self.width
        self.names = [cell or f"#{index + 1}" for index, cell in enumerate(cells)]
        rows = [cells] if header else self.head[row:]  # A title may have been wider.
        named = max(index + 1 for each in rows for index, cell in enumerate(each) if cell)
        beyond = ", ".join(f"c{index}" for index in range(named, self.width))
        if beyond and (extra := self.one("row", f"WHERE coalesce({beyond}) IS NOT NULL")):
            raise GnnrunError(
                f"{self.path}, data row {extra[0] + 1:,}, has more cells than the "
                f"{'header' if header else 'first rows'}. "
                "Name every column, and put quotes around text that contains the separator."
            )
        self.width, self.names = named, self.names[:named]

    def column(self, name: str, setting: str) -> int:
        matches = matching(name, self.names)
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise GnnrunError(
                f"{self.path} has {len(matches)} columns named {name}. Rename all but one."
            )
        raise GnnrunError(
            f"{self.path} has no column {name} ({setting}). {suggest(name, self.names)}"
        )

    def usual(self, usual_names: Iterable[str]) -> list[int]:
        return [index for index, name in enumerate(self.names) if bare(name) in usual_names]

    def fault(self, row: int, column: int, problem: str) -> GnnrunError:
        return cell_fault(self.path, row, self.names[column], problem)


def bare(name: str) -> str:
    """`Node ID`, `~id` and `id:string` without their case, punctuation and type."""
    name = unicodedata.normalize("NFKC", name).casefold()
    name = re.sub(r"(?<=\w):(string|int|long|float|double|bool|boolean|date)$", "", name)
    return re.sub(r"[\W_]", "", name)


def trimmed_sql(cell: str) -> str:
    return f"nullif(trim({cell}), '')"


def whole_sql(cell: str) -> str:
    """SQL that reads 3.0 as 3. pandas writes it so in a column that has or had gaps."""
    is_whole = f"suffix({cell}, '.0') AND regexp_full_match({cell}, '[0-9]+[.]0')"
    return f"if({is_whole}, left({cell}, -2), {cell})"


def matching(name: str, cells: Row) -> list[int]:
    """The columns called `name` or, if there are none, those that differ from it only in case and
    punctuation."""
    exact = [index for index, cell in enumerate(cells) if cell == name]
    return exact or [i for i, cell in enumerate(cells) if cell and bare(cell) == bare(name) != ""]


def filled(row: Row) -> int:
    return sum(cell is not None for cell in row)
