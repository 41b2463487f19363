"""A user's file -> a `Sheet` of trimmed cells."""

import csv
import gzip
import hashlib
import io
import itertools
import re
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb
import webencodings

from gnnrun.config.datasets import NetworkxDataset, TableDataset
from gnnrun.data.tables.database import connect
from gnnrun.data.tables.frames import cell_sql, read_descriptions, write_frame
from gnnrun.data.tables.sheet import HEAD_ROWS, Row, Sheet, bare, trimmed_sql
from gnnrun.errors import GnnrunError

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
OTHER_FORMATS = {
    "JSON": ".json .jsonl .ndjson",
    "graph-exchange": ".net .dot .gv .xml",
    "NumPy, PyTorch or pickle": ".npy .npz .pt .pth .pkl .pickle .gpickle",
    "compressed": ".zip .7z .bz2 .xz .zst .tar .tgz .rar",
    "binary data": ".feather .arrow .orc .avro .h5 .hdf5 .mat .rds .rdata .dta .sav .db .sqlite",
}
SEPARATORS = ("\t", ";", "|", ",")  # In a tie, the one that is least likely to be part of a cell.
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ","}
SAVED_NUMBER = r"\d\.\d{18}e[-+]\d+"
LONGEST_LINE = 2_000_000  # In bytes; DuckDB's own limit, which a longer line raises.
CSV_OPTIONS = (
    "header=false, all_varchar=true, comment='', quote='\"', escape='\"', null_padding=true, "
    "auto_detect=false, parallel=false"  # Short rows and quoted line breaks need one thread.
)


@contextmanager
def scratch_database() -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    with tempfile.TemporaryDirectory() as scratch, connect(temp_directory=scratch) as db:
        yield db, Path(scratch)


def open_sheet(
    db: duckdb.DuckDBPyConnection,
    role: str,
    dataset: TableDataset,
    scratch: Path,
    is_header: Callable[[Row], bool],
) -> Sheet:
    """`role` is nodes or edges. A Parquet file comes back with its names already set."""
    path: Path = getattr(dataset, role)
    copy = scratch / role  # DuckDB would read brackets in a user's path as a pattern.
    is_network = isinstance(dataset, NetworkxDataset) and dataset.is_network(path)
    if not is_network:
        _require_table(path)
    try:
        if is_network:
            sheet = _open_parquet(db, path, role, _network_table(path, role, dataset, scratch))
        elif path.suffix.lower() in (".parquet", ".pq"):
            copy.write_bytes(path.read_bytes())
            sheet = _open_parquet(db, path, role, copy)
        elif path.suffix.lower() in WORKBOOKS:
            sheet = _open_text(db, path, role, _workbook_text(path, role), ",", copy)
        else:
            text = read_text(path, dataset.encoding)
            text = _plain_edges(text) if role == "edges" else text
            separator = _find_separator(text, path, dataset.separator, is_header)
            sheet = _open_text(db, path, role, text, separator, copy)
    except duckdb.OutOfMemoryException as error:
        raise MemoryError from error
    except (duckdb.Error, csv.Error) as error:
        cause = " ".join(str(error).replace(str(copy), path.name).splitlines()[:3])[:300]
        raise GnnrunError(
            f"{path} cannot be read as a table ({cause}). Check its quotes and "
            "dataset.separator, or export it again."
        ) from error
    if not sheet.head:
        raise GnnrunError(f"{path} is empty. It needs one row for each of the {role}.")
    return sheet


def format_of(path: Path) -> str:
    """The file's suffix, under any .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _require_table(path: Path) -> None:
    if NetworkxDataset.is_network(path):
        raise GnnrunError(
            f"{path} is a graph file, a format that is not supported as a table. Read it with "
            "dataset=networkx dataset.path=FILE dataset.label=ATTRIBUTE."
        )
    for name, suffixes in OTHER_FORMATS.items():
        if format_of(path) in suffixes.split():
            raise GnnrunError(
                f"{path} is a {name} file, a format that is not supported as a table. Save it as "
                "CSV, TSV, Parquet or xlsx, or use dataset=npz for arrays."
            )


def read_text(path: Path, charset: str) -> str:
    """With plain line ends."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            text, _ = webencodings.decode(file.read(), charset, errors="strict")
    except (UnicodeDecodeError, LookupError) as error:
        raise GnnrunError(
            f"{path} is not {charset} text ({error}). Save the file as UTF-8, or name its "
            "encoding: dataset.encoding=cp1252 for one from Western-European Windows."
        ) from error
    except (gzip.BadGzipFile, EOFError) as error:
        raise GnnrunError(f"{path} is not a whole gzip file. Export it again.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n").strip("\n")


def _workbook_text(path: Path, role: str) -> str:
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
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
        for name in names
        for row in sheets[name]
    )
    return text.getvalue()


def _network_table(path: Path, role: str, dataset: TableDataset, scratch: Path) -> Path:
    """A Parquet file of the graph's nodes or edges. One parsing of the graph makes both."""
    from gnnrun.data.tables.networks import read_network, to_frames  # Loads NetworkX.

    folder = scratch / hashlib.sha256(bytes(path)).hexdigest()
    if not folder.exists():
        graph = read_network(path, format_of(path), dataset.label)
        for name, frame in to_frames(graph, dataset.undirected).items():
            write_frame(frame, folder / name)
    return folder / role


def _open_parquet(db: duckdb.DuckDBPyConnection, path: Path, role: str, copy: Path) -> Sheet:
    source = db.read_parquet(str(copy))
    cells = [cell_sql(place, kind) for place, kind in enumerate(source.types)]
    sheet = _store(db, path, role, source, cells)
    exact_names = [column["name"] for column in read_descriptions(db, str(copy))]
    sheet.names, sheet.has_header = exact_names or source.columns, True
    return sheet


def _plain_edges(text: str) -> str:
    """Undo what networkx.write_edgelist and numpy.savetxt add to an edge list by default."""
    if re.match(r"\S+ \S+ \{.*\}$", text, re.MULTILINE):
        return re.sub(r"(?m) \{(?:.*'weight':( [-+\d.e]+))?.*\}$", r"\1", text)
    if re.match(SAVED_NUMBER, text):
        return re.sub(SAVED_NUMBER, lambda number: repr(float(number[0])).removesuffix(".0"), text)
    return text


def _find_separator(
    text: str, path: Path, setting: str | None, is_header: Callable[[Row], bool]
) -> str:
    """The header's or, in a file without one, that which splits the most rows."""
    chosen = SEPARATOR_NAMES.get(setting, setting) if setting else None
    if chosen and len(chosen) != 1:
        raise GnnrunError(f"dataset.separator must be one character, tab or space, not {setting}.")
    for separator in (chosen, "\t" if format_of(path) in (".tsv", ".tab") else None):
        if separator and separator in text:  # The two files need not be alike.
            return separator
    heads = {separator: _first_rows(text, separator) for separator in SEPARATORS}
    split = {separator: sum(len(row) > 1 for row in rows) for separator, rows in heads.items()}
    if headed := [separator for separator, rows in heads.items() if any(map(is_header, rows))]:
        return max(headed, key=lambda separator: split[separator])
    spaced = [list(filter(None, row)) for row in _first_rows(text, " ")]
    if spaced and is_header(spaced[0]) and {len(row) for row in spaced} == {len(spaced[0])}:
        return " "
    best = max(SEPARATORS, key=lambda separator: split[separator])
    rows = [row for row in heads[best] if not row[0].startswith(("#", "%"))] or heads[best]
    return best if 2 * sum(len(row) > 1 for row in rows) >= len(rows) else " "


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    csv.field_size_limit(2**31 - 1)
    return csv.reader((line[0] for line in re.finditer(".*\n?", text)), delimiter=separator)


def _first_rows(text: str, separator: str) -> list[list[str]]:
    return [row for row in itertools.islice(_rows(text, separator), HEAD_ROWS) if row]


def _require_closed_quotes(text: str, separator: str) -> None:
    """DuckDB would drop all the rows after a quote that is never closed."""
    if '"' in text and deque(filter(None, _rows(f"{text}\nend", separator)), 1)[0] != ["end"]:
        raise csv.Error("a quote is never closed")


def _open_text(
    db: duckdb.DuckDBPyConnection, path: Path, role: str, text: str, separator: str, copy: Path
) -> Sheet:
    """Every line becomes a row, titles and header too. Reading is strict, so no cell is lost."""
    if separator == " ":  # A run of spaces is one gap.
        text = re.sub(r"[ \t]{2,}|\t", " ", text).strip(" ")
        text = text.replace("\n ", "\n").replace(" \n", "\n")
    _require_closed_quotes(text, separator)
    copy.write_text(text, "utf-8", newline="")
    head = _first_rows(text, separator)
    cells = [f"c{index}" for index in range(max(map(len, head), default=1))]
    longest = max([LONGEST_LINE, *(8 * sum(map(len, row)) for row in head)])
    source, delimiter = map(duckdb.ConstantExpression, (str(copy), separator))
    shape = f"columns={dict.fromkeys(cells, 'VARCHAR')}, max_line_size={longest}"
    rows = db.sql(f"FROM read_csv({source}, {CSV_OPTIONS}, delim={delimiter}, {shape})")
    sheet = _store(db, path, role, rows, [trimmed_sql(cell) for cell in cells])
    sheet.delimiter = separator
    return sheet


def _store(
    db: duckdb.DuckDBPyConnection,
    path: Path,
    role: str,
    source: duckdb.DuckDBPyRelation,
    cells: Sequence[str],
) -> Sheet:
    named = ", ".join(f"{cell} AS c{index}" for index, cell in enumerate(cells))
    any_cell = ", ".join(f"c{index}" for index in range(len(cells)))
    source.select(named).filter(f"coalesce({any_cell}) IS NOT NULL").create(role)
    return Sheet(db, role, path, len(cells))
