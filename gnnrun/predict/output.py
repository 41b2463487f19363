"""Predictions and embeddings as files."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import duckdb
import numpy as np
import pandas

from gnnrun.data.graph import Graph
from gnnrun.errors import GnnrunError
from gnnrun.files import atomic_writer, replacing
from gnnrun.report.wording import defuse

FIRST_COLUMNS = {"out": rb"id.{1,40}predicted.{1,40}confidence", "embeddings": rb"id.{1,40}e0"}
SUFFIXES = {"out": (".csv", ".tsv", ".parquet"), "embeddings": (".csv", ".tsv", ".parquet", ".npy")}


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
        if path.is_file() and path.stat().st_size and not _holds(key, path):
            raise GnnrunError(f"{path} exists and holds something else. Choose another {key}=.")
        taken.append(path.resolve())


def _holds(key: str, path: Path) -> bool:
    """Whether the file is an earlier output of this kind, which may be replaced."""
    if path.suffix.lower() == ".npy":
        return True
    with path.open("rb") as file:
        if path.suffix.lower() == ".parquet":  # Its column names are in its footer.
            file.seek(max(0, path.stat().st_size - (1 << 20)))
        head = file.read(1 << 20)
    return re.search(FIRST_COLUMNS[key], head, re.DOTALL) is not None


def write_predictions(
    path: Path, graph: Graph, chances: np.ndarray, known: np.ndarray, roles: np.ndarray
) -> None:
    columns = {
        "id": graph.node_ids,
        "predicted": np.array(graph.classes, object)[chances.argmax(axis=1)],
        "confidence": chances.max(axis=1),
        **{f"p_{name}": chances[:, index] for index, name in enumerate(graph.classes)},
        "label": known,
        "split": roles,
    }
    _write_table(path, columns)


def write_embeddings(path: Path, graph: Graph, embeddings: np.ndarray) -> None:
    if path.suffix.lower() == ".npy":
        with atomic_writer(path) as file:
            np.save(file, embeddings)
    else:
        columns = {f"e{index}": column for index, column in enumerate(embeddings.T)}
        _write_table(path, {"id": graph.node_ids, **columns})


def _write_table(path: Path, columns: Mapping[str, np.ndarray]) -> None:
    suffix, frame = path.suffix.lower(), pandas.DataFrame(columns)
    for name, values in columns.items():
        if values.dtype.kind in "UO":
            texts = [text for text in frame[name].unique() if text]  # An empty cell becomes null.
            written = {text: text if suffix == ".parquet" else defuse(text) for text in texts}
            frame[name] = frame[name].map(written).astype("string")
    with replacing(path) as scratch, duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false")
        table = db.from_df(frame)
        try:
            if suffix == ".parquet":
                table.write_parquet(str(scratch))
            else:
                table.write_csv(str(scratch), sep="\t" if suffix == ".tsv" else ",", header=True)
        except duckdb.IOException as error:
            raise GnnrunError(
                f"{path} cannot be written ({error}). Choose another place."
            ) from error
