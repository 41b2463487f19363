"""A user's file -> a `Sheet` of trimmed cells. DuckDB finds the dialect."""

import csv
import gzip
import io
import itertools
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import webencodings

from gnnrun.data.tables.sheet import HEAD_ROWS, Sheet, bare
from gnnrun.errors import GnnrunError, suggest

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
LONGEST_LINE = 2_000_000  # In bytes; DuckDB's own limit.
CSV_OPTIONS = (
    "header=false, all_varchar=true, comment='', quote='\"', escape='\"', null_padding=true, "
    "parallel=false"  # Padding short rows needs it, if a quoted cell has a line break.
)


@contextmanager
def scratch_database() -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    with tempfile.TemporaryDirectory() as scratch:
        settings: Any = {"temp_directory": scratch, "autoinstall_known_extensions": False}
        with duckdb.connect(config=settings) as db:
            db.execute("SET enable_progress_bar = false")
            yield db, Path(scratch)


def open_sheet(
    db: duckdb.DuckDBPyConnection, path: Path, role: str, encoding: str, scratch: Path
) -> Sheet:
    """`role` is nodes or edges. A Parquet file comes back with its names already set."""
    copy = scratch / role  # DuckDB would read brackets in a user's path as a pattern.
    try:
        if path.suffix.lower() in (".parquet", ".pq"):
            copy.write_bytes(path.read_bytes())
            return _open_parquet(db, path, role, copy)
        if path.suffix.lower() in WORKBOOKS:
            _copy_workbook(path, role, copy)
            sheet = _open_text(db, path, role, copy, ",")
        else:
            _copy_text(path, encoding, copy)
            sheet = _open_text(db, path, role, copy, None)
    except duckdb.OutOfMemoryException as error:
        raise MemoryError from error
    except (duckdb.Error, csv.Error) as error:
        cause = " ".join(str(error).replace(str(copy), path.name).splitlines()[:3])[:300]
        raise GnnrunError(
            f"{path} cannot be read as a table ({cause}). Check its quotes, or export it again."
        ) from error
    if not sheet.head:
        raise GnnrunError(f"{path} is empty. It needs one row for each of the {role}.")
    return sheet


def _copy_text(path: Path, encoding: str, copy: Path) -> None:
    """As UTF-8 with plain line ends, which is all that DuckDB reads without an extension."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            text = webencodings.decode(file.read(), encoding, errors="strict")[0]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise GnnrunError(
            f"{path}, line {line:,}, is not {encoding} text. Save the file as UTF-8, or name its "
            "encoding: dataset.encoding=cp1252 for one from Western-European Windows."
        ) from error
    except LookupError as error:
        raise GnnrunError(
            f"dataset.encoding={encoding} is unknown. {suggest(encoding, webencodings.LABELS)}"
        ) from error
    except (gzip.BadGzipFile, EOFError) as error:
        raise GnnrunError(f"{path} is not a whole gzip file. Export it again.") from error
    copy.write_text(text.replace("\r\n", "\n").replace("\r", "\n").strip("\n"), "utf-8", newline="")


def _copy_workbook(path: Path, role: str, copy: Path) -> None:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise GnnrunError(
            f"{path} cannot be read as a workbook ({error}). Save it again."
        ) from error
    used = [name for name, rows in sheets.items() if rows]
    names = [name for name in used if bare(name) in (role, role[:-1])] or used
    if len(names) > 1:
        raise GnnrunError(f"{path} has the sheets {', '.join(names)}. Name the one to read {role}.")
    with copy.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(
            [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
            for name in names
            for row in sheets[name]
        )


def _open_parquet(db: duckdb.DuckDBPyConnection, path: Path, role: str, copy: Path) -> Sheet:
    source = db.read_parquet(str(copy))
    cells = []
    for index, (name, kind) in enumerate(zip(source.columns, source.types, strict=True)):
        text = f"CAST(#{index + 1} AS VARCHAR)"
        if str(kind).endswith("]"):
            raise GnnrunError(
                f"{path}, column {name}, holds lists. Remove it, and give vectors as a matrix in "
                "dataset.features=FILE.npy."
            )
        # Whole numbers become floats, and gaps NaN, in a column with gaps that pandas wrote.
        is_float = str(kind) in ("FLOAT", "DOUBLE")
        cells.append(f"regexp_replace(nullif({text}, 'nan'), '[.]0$', '')" if is_float else text)
    sheet = _store(db, path, role, source, cells)
    sheet.names, sheet.has_header = source.columns, True
    return sheet


def _open_text(
    db: duckdb.DuckDBPyConnection, path: Path, role: str, copy: Path, delimiter: str | None
) -> Sheet:
    """Every line becomes a row, titles and header too. The dialect is sniffed leniently, and the
    file is then read strictly, so that no cell is lost."""
    source = f"{duckdb.ConstantExpression(str(copy))}, {CSV_OPTIONS}"
    if delimiter is None:
        sniff = f"SELECT Delimiter, len(Columns) FROM sniff_csv({source}, strict_mode=false)"
        delimiter, columns = db.sql(sniff).fetchall()[0]
        widths = _line_widths(copy, str(delimiter))
        if columns == 1 or sum(width > 1 for width in widths) < len(widths) / 10:
            delimiter = " "  # DuckDB never tries spaces itself. A run of them is one gap.
            text = re.sub(rb"[ \t]{2,}|\t", b" ", copy.read_bytes()).strip(b" ")
            if text.count(b'"') % 2:  # That, and not spaces, is what defeated the sniffer.
                raise csv.Error("a quote is never closed")
            copy.write_bytes(text.replace(b"\n ", b"\n").replace(b" \n", b"\n"))
    cells = [f"c{index}" for index in range(max(_line_widths(copy, str(delimiter)), default=1))]
    dialect = f"delim='{delimiter}', columns={dict.fromkeys(cells, 'VARCHAR')}, auto_detect=false"
    sheet = _store(db, path, role, db.sql(f"FROM read_csv({source}, {dialect})"), cells)
    sheet.delimiter = delimiter
    return sheet


def _line_widths(path: Path, delimiter: str) -> list[int]:
    csv.field_size_limit(LONGEST_LINE)
    with path.open(encoding="utf-8", newline="") as file:
        rows = itertools.islice(csv.reader(file, delimiter=delimiter), HEAD_ROWS)
        return [len(row) for row in rows if row]


def _store(
    db: duckdb.DuckDBPyConnection,
    path: Path,
    role: str,
    source: duckdb.DuckDBPyRelation,
    cells: Sequence[str],
) -> Sheet:
    trimmed = ", ".join(f"nullif(trim({cell}), '') AS c{index}" for index, cell in enumerate(cells))
    any_cell = ", ".join(f"c{index}" for index in range(len(cells)))
    source.select(trimmed).filter(f"coalesce({any_cell}) IS NOT NULL").create(role)
    return Sheet(db, role, path, len(cells))
