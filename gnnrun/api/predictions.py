"""A stored run and the caller's tables -> a DataFrame of predictions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas

from gnnrun.api import inputs
from gnnrun.api.messages import python_errors
from gnnrun.api.originals import as_given, stored_column
from gnnrun.config.datasets import TableDataset
from gnnrun.data.tables.frames import as_text, write_frame
from gnnrun.data.tables.sheet import matching
from gnnrun.errors import GnnrunError, suggest
from gnnrun.predict.command import DATA_KEYS, predict_parts
from gnnrun.predict.output import Part
from gnnrun.report.console import open_console
from gnnrun.results import folders
from gnnrun.results.identity import PLACEMENT_KEYS
from gnnrun.results.reopening import config_of, reopen

# The command's settings, by the keyword that stands for each.
KEYS = {
    key.removeprefix("dataset."): key for key in (*DATA_KEYS, *PLACEMENT_KEYS) if key != "workers"
}


@dataclass(frozen=True)
class Opened:
    folder: Path
    trusted: bool
    columns: Mapping[str, pandas.Series]  # The training nodes' ids and labels, if still at hand.


def predict_frame(
    run: Opened,
    network: Any,
    given: Mapping[str, Any],
    allow_shift: str | Iterable[Any] | None,
    keywords: Mapping[str, Any],
    quiet: bool,
) -> pandas.DataFrame:
    subjects: dict[Path, str] = {}
    with python_errors(subjects), TemporaryDirectory() as scratch:
        settings = _as_settings(keywords)
        result = folders.read_finished(run.folder)
        reopen(result, run.folder, run.trusted)
        dataset = config_of(result, {}).dataset
        has_classes = result.data is not None and result.data.task == "classification"
        if not isinstance(dataset, TableDataset):
            if given or network is not None:
                raise GnnrunError(
                    "New nodes and edges need a model that was trained on tables or on a NetworkX "
                    "graph. Train one, or predict without them."
                )
            parts = _parts(run, settings, allow_shift, quiet)
            return _as_frame(parts, [], [] if has_classes else None)

        if dataset.nodes.name == folders.GIVEN.format("nodes"):
            subjects[dataset.nodes] = "the training node table"
        tables = {name: inputs.as_table(name, table) for name, table in given.items()}
        if network is not None:
            tables = _network_tables(network, tables, dataset)
            settings = inputs.NETWORK_COLUMNS | settings
        trained_id = (folders.read_codebook(run.folder, result) or {}).get("id", "")
        tables = _flattened(tables, settings.get("dataset.id"), trained_id)
        for name, table in tables.items():
            path = table if isinstance(table, Path) else Path(scratch, folders.GIVEN.format(name))
            settings[KEYS[name]] = str(path)
            if not isinstance(table, Path):
                subject = f"the {name} frame" if network is None else inputs.NETWORK_SUBJECTS[name]
                subjects[path] = subject
                write_frame(table, path)
        parts = _parts(run, settings, allow_shift, quiet)

        later = tables.get("nodes", tables.get("new_nodes"))
        ids = _column(later, settings.get("dataset.id", trained_id), or_first=True)
        if "nodes" not in tables and "dataset.path" not in settings:
            ids = [*_trained_column(run, dataset, trained_id), *ids]
        if not has_classes:
            return _as_frame(parts, ids, None)
        label = dataset.label_names[0]
        labels = [*_trained_column(run, dataset, label), *_column(later, label)]
        return _as_frame(parts, ids, labels)


def _as_settings(keywords: Mapping[str, Any]) -> dict[str, str]:
    settings = {}
    for keyword, value in keywords.items():
        name = keyword.removeprefix("dataset.")
        if name not in KEYS:
            hint = "Save the frame with to_csv." if name == "out" else suggest(name, KEYS)
            raise GnnrunError(f"predict has no argument {keyword}. {hint}")
        if getattr(value, "ndim", 0):
            raise GnnrunError(f"{keyword}= takes no array. Save it, and give the file's path.")
        if value is not None:
            settings[KEYS[name]] = str(value).lower() if isinstance(value, bool) else as_text(value)
    return settings


def _parts(
    run: Opened, settings: Mapping[str, str], allow_shift: Any, quiet: bool
) -> Sequence[Part]:
    if allow_shift is not None:
        is_one = isinstance(allow_shift, str) or not isinstance(allow_shift, Iterable)
        allow_shift = [as_text(name) for name in ([allow_shift] if is_one else allow_shift)]
    console = open_console(stderr=True, quiet=quiet)
    return predict_parts(run.folder, settings, allow_shift or None, run.trusted, console)


def _network_tables(
    network: Any, tables: Mapping[str, inputs.Table], dataset: TableDataset
) -> dict[str, inputs.Table]:
    import networkx

    from gnnrun.data.tables.networks import to_frames

    if not isinstance(network, networkx.Graph):
        raise GnnrunError(
            f"predict takes a NetworkX graph here, not a {type(network).__name__}. Give tables as "
            "new_nodes= and new_edges=, or as nodes= and edges=."
        )
    if tables:
        raise GnnrunError(f"Give either a NetworkX graph or {min(tables)}=..., not both.")
    return dict(to_frames(network, dataset.undirected))


def _flattened(
    tables: Mapping[str, inputs.Table], id_name: str | None, trained_id: str
) -> dict[str, inputs.Table]:
    """With their indexes as columns. An empty frame of additions adds nothing."""
    flat = dict(tables)
    for prefix in ("", "new_"):
        pair = {role: flat[prefix + role] for role in ("nodes", "edges") if prefix + role in flat}
        is_settled = _rules_out_index(pair.get("nodes"), trained_id, are_new=bool(prefix))
        known_id = id_name or (trained_id if is_settled else None)
        for role, frame in inputs.flat_frames(pair, known_id).items():
            flat[prefix + role] = frame
            if prefix and not len(frame):
                del flat[prefix + role]
    return flat


def _rules_out_index(nodes: inputs.Table | None, trained_id: str, are_new: bool) -> bool:
    """Whether the ids are surely in a column: the one of training is there, or the index of added
    nodes only numbers their rows."""
    if not isinstance(nodes, pandas.DataFrame):
        return False
    numbers_rows = nodes.index.equals(pandas.RangeIndex(len(nodes)))
    return trained_id in map(as_text, nodes.columns) or (are_new and numbers_rows)


def _trained_column(run: Opened, dataset: TableDataset, name: str) -> list[pandas.Series]:
    return [run.columns[name]] if name in run.columns else _column(dataset.nodes, name)


def _column(table: inputs.Table | None, name: str, or_first: bool = False) -> list[pandas.Series]:
    """The column with its own type, if the table has that column and keeps types."""
    if table is None:
        return []
    if isinstance(table, Path):
        column = stored_column(table, name)
        return [] if column is None else [column]
    places = matching(name, list(table.columns)) or ([0] if or_first else [])
    return [table.iloc[:, place] for place in places[:1]]


def _as_frame(
    parts: Sequence[Part], ids: Sequence[pandas.Series], labels: Sequence[pandas.Series] | None
) -> pandas.DataFrame:
    """`ids` and `labels` are the columns that the user gave. `labels` is None for a task that
    predicts something else than one of their values."""
    originals = {"id": ids, "predicted": labels, "label": labels}
    columns = {}
    for name in parts[0]:
        values = np.concatenate([part[name] for part in parts])
        given = originals.get(name)
        if values.dtype.kind not in "UO":
            columns[name] = values
        elif given is None:
            columns[name] = pandas.Series(values).mask(values == "")
        else:
            columns[name] = as_given(values, given)
    return pandas.DataFrame(columns)
