"""Predictions and embeddings as files."""

import csv
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pandas

from gnnrun.data.graph import UNLABELLED, Graph
from gnnrun.data.tables.database import connect
from gnnrun.errors import GnnrunError
from gnnrun.files import atomic_writer, replacing
from gnnrun.outputs import is_replaceable, note_written
from gnnrun.predict.estimates import Estimates
from gnnrun.predict.graphs import Target
from gnnrun.report.wording import defuse

TABLES = (".csv", ".tsv", ".parquet", ".xlsx")
SUFFIXES = {"out": TABLES, "embeddings": (*TABLES, ".npy")}
SHEET_ROWS = 1_048_576
Part = Mapping[str, np.ndarray]  # Some rows of a table, by column.


def check_destinations(outputs: Mapping[str, Path], inputs: Sequence[Path]) -> None:
    taken = [path.resolve() for path in inputs]
    for key, path in outputs.items():
        suffixes = SUFFIXES[key]
        if path.suffix.lower() not in suffixes:
            raise GnnrunError(f"{key}={path} must be a file ending in {' or '.join(suffixes)}.")
        if path.resolve() in taken:
            raise GnnrunError(
                f"{key}={path} would replace a file that this command uses. Choose another name."
            )
        if not is_replaceable(path):
            raise GnnrunError(
                f"{path} exists and holds something else than gnnrun wrote there. Choose another "
                f"{key}=, or delete the file."
            )
        taken.append(path.resolve())


def write_predictions(
    path: Path, target: Target, estimates: Estimates, roles: np.ndarray, source: str
) -> set[str]:
    """Returns the texts that had to be escaped."""
    escaped = _write_table(path, prediction_parts(target, estimates, roles))
    note_written(path, source)
    return escaped


def prediction_parts(target: Target, estimates: Estimates, roles: np.ndarray) -> Iterator[Part]:
    graph, objective = target.graph, estimates.objective
    known = objective.as_cells(graph.truth, graph.labels != UNLABELLED)
    if target.other_classes is not None and target.other_classes.any():
        known = known + target.other_classes
    return (
        {
            "id": graph.node_ids[nodes],
            **objective.columns(values, estimates.fitted),
            "label": known[nodes],
            "split": roles[nodes],
        }
        for nodes, values in estimates
    )


def write_embeddings(path: Path, graph: Graph, embeddings: np.ndarray) -> None:
    if path.suffix.lower() == ".npy":
        with atomic_writer(path) as file:
            np.save(file, embeddings)
    else:
        columns = {f"e{index}": column for index, column in enumerate(embeddings.T)}
        _write_table(path, [{"id": graph.node_ids, **columns}])
    note_written(path)


def _write_table(path: Path, parts: Iterable[Part]) -> set[str]:
    suffix, escaped = path.suffix.lower(), set[str]()
    try:
        with replacing(path) as scratch, TemporaryDirectory() as folder, connect() as db:
            if suffix == ".xlsx":
                _write_workbook(scratch, parts)
            elif suffix == ".parquet":
                _write_parquet(db, scratch, parts, Path(folder))
            else:
                separator = "\t" if suffix == ".tsv" else ","
                _write_text(db, scratch, _defused(parts, escaped), separator, Path(folder, "part"))
    except duckdb.IOException as error:
        raise GnnrunError(f"{path} cannot be written ({error}). Choose another place.") from error
    return escaped


def _is_text(values: np.ndarray) -> bool:
    return values.dtype.kind in "UO"


def _defused(parts: Iterable[Part], escaped: set[str]) -> Iterator[Part]:
    for part in parts:
        texts = {text for values in filter(_is_text, part.values()) for text in values.tolist()}
        changes = {text: safe for text in texts if (safe := defuse(text)) != text}
        escaped.update(changes)
        yield {
            name: np.array([changes.get(text, text) for text in values.tolist()], object)
            if changes and _is_text(values)
            else values
            for name, values in part.items()
        }


def _relation(db: duckdb.DuckDBPyConnection, part: Part) -> duckdb.DuckDBPyRelation:
    columns = {
        name: pandas.Series(values, dtype="string").mask(values == "")  # It becomes null.
        if _is_text(values)
        else values
        for name, values in part.items()
    }
    return db.from_df(pandas.DataFrame(columns))


def _write_text(
    db: duckdb.DuckDBPyConnection, path: Path, parts: Iterable[Part], separator: str, piece: Path
) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for number, part in enumerate(parts):
            if number == 0:  # DuckDB would rename classes that differ only in case.
                csv.writer(file, delimiter=separator, lineterminator="\n").writerow(part)
                file.flush()
            _relation(db, part).write_csv(str(piece), sep=separator, header=False)
            with piece.open("rb") as rows:
                shutil.copyfileobj(rows, file.buffer)


def _write_parquet(
    db: duckdb.DuckDBPyConnection, path: Path, parts: Iterable[Part], folder: Path
) -> None:
    pieces, rows = [], 0
    for number, part in enumerate(parts):
        pieces.append(str(folder / f"{number}.parquet"))
        rows = len(part["id"])
        _relation(db, part).write_parquet(pieces[-1])
    if len(pieces) == 1:
        shutil.move(pieces[0], path)
    else:
        db.execute("SET threads = 1")  # Each thread would hold a group of rows.
        db.read_parquet(pieces).write_parquet(str(path), row_group_size=rows)


def require_room(path: Path, graph: Graph) -> None:
    if path.suffix.lower() == ".xlsx" and graph.num_nodes >= SHEET_ROWS:
        raise GnnrunError(
            f"A sheet has no room for {graph.num_nodes:,} nodes. Write a .csv or .parquet file."
        )


def _write_workbook(path: Path, parts: Iterable[Part]) -> None:
    """Text is typed as text, so that nothing is run or turned into a number or a date."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = Workbook(write_only=True)
    sheet = book.create_sheet("nodes")

    def typed(value: object) -> object:
        if not isinstance(value, str) or not value:
            return None if value == "" or value != value else value  # NaN is a gap too.
        # The format's own way to write a control character.
        cell = WriteOnlyCell(
            sheet, ILLEGAL_CHARACTERS_RE.sub(lambda c: f"_x{ord(c[0]):04X}_", value)
        )
        cell.data_type, cell.number_format = "s", "@"
        return cell

    for number, part in enumerate(parts):
        if number == 0:
            sheet.append([typed(name) for name in part])
        for row in zip(*part.values(), strict=True):
            sheet.append([typed(value) for value in row])
    book.save(path)
