"""Each kind of graph that `run` takes: the settings that it implies, and the files that keep it."""

import sys
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas

from gnnrun.api import inputs
from gnnrun.api.settings import quoted, to_words
from gnnrun.compose.composer import Composer
from gnnrun.config.datasets import SETTLED_BY_NETWORK, TableDataset
from gnnrun.config.keys import key_of
from gnnrun.config.validation import parse_group
from gnnrun.data.readers.pyg import to_arrays
from gnnrun.data.tables.frames import as_text, write_frame
from gnnrun.data.tables.sheet import matching
from gnnrun.errors import GnnrunError
from gnnrun.execution.workspace import Destination
from gnnrun.files import atomic_writer
from gnnrun.results import folders
from gnnrun.results.records import Job, Result
from gnnrun.studies.single import Writer, plan_single

Plan = tuple[Job, Destination]


class Source:
    """A dataset that the settings name."""

    def plan(self, composer: Composer, words: list[str], label: Any) -> Plan:
        if label is not None:
            _refuse(words, ["dataset.label"], "label=")
            words = [*words, *to_words({"dataset.label": _one_or_several(label)})]
        return plan_single(composer, quoted(words))

    def writers(self) -> dict[str, Writer]:
        """By dataset setting, what writes the file that the setting names."""
        return {}

    def given_columns(self, result: Result) -> dict[str, pandas.Series]:
        """The id and label columns as the user gave them, which no file could keep in full."""
        return {}


class PygSource(Source):
    def __init__(self, data: Any, subjects: dict[Path, str]) -> None:
        self.arrays = to_arrays(data)
        self.subjects = subjects

    def plan(self, composer: Composer, words: list[str], label: Any) -> Plan:
        _refuse(words, ["dataset", "dataset.path"], "a Data object")
        if label is not None:
            raise GnnrunError("A Data object has its labels in y. Remove label=.")
        own = ["dataset=npz", "dataset.path=graph.npz", "dataset.undirected=false"]
        return super().plan(composer, [*own, *words], None)

    def writers(self) -> dict[str, Writer]:
        return {"path": self._write}

    def _write(self, path: Path) -> None:
        self.subjects[path] = "the Data object"
        with atomic_writer(path) as file:
            np.savez(file, **self.arrays)


class TableSource(Source):
    """Nodes and edges, each a DataFrame or a path."""

    def __init__(self, tables: dict[str, inputs.Table], subjects: dict[Path, str]) -> None:
        self.tables = tables
        self.subjects = subjects
        self.frames: dict[str, pandas.DataFrame] = {}

    def plan(self, composer: Composer, words: list[str], label: Any) -> Plan:
        words = [*self._own_words(words), *words]
        if label is None and "dataset.label" not in map(key_of, words):
            raise GnnrunError('Say what to predict, as in label="topic".')
        if isinstance(label, tuple) and label in getattr(self.tables.get("nodes"), "columns", ()):
            label = as_text(label)  # One name, in a frame with several rows of names.
        job, destination = super().plan(composer, words, label)
        dataset = parse_group("dataset", job.config)
        self.frames = self._to_frames(dataset)
        if "nodes" in self.frames and (
            coded := inputs.coded_columns(self.frames["nodes"], dataset)
        ):
            words = [word for word in words if key_of(word) != "dataset.categorical"]
            words += to_words({"dataset.categorical": [*dataset.categorical, *coded]})
            return super().plan(composer, words, label)
        return job, destination

    def writers(self) -> dict[str, Writer]:
        return {role: partial(self._write, role) for role in self.frames}

    def given_columns(self, result: Result) -> dict[str, pandas.Series]:
        codebook = folders.read_codebook(Path(result.folder), result)
        if "nodes" not in self.frames or codebook is None:
            return {}
        nodes = self.frames["nodes"]
        names = [codebook["id"], result.config["dataset"]["label"]]
        return {
            name: nodes.iloc[:, places[0]].copy()
            for name in names
            if isinstance(name, str) and (places := matching(name, list(nodes.columns)))
        }

    def _own_words(self, words: list[str]) -> list[str]:
        _refuse(words, ["dataset", "dataset.nodes", "dataset.edges"], "nodes= and edges=")
        own: dict[str, Any] = {"dataset": "csv"}
        for role, table in self.tables.items():
            own[f"dataset.{role}"] = (
                table if isinstance(table, Path) else folders.GIVEN.format(role)
            )
        if not isinstance(self.tables["nodes"], Path):
            own["dataset.name"] = "frames"
        if not any(isinstance(table, Path) for table in self.tables.values()):
            _refuse(words, ["dataset.separator", "dataset.encoding"], "DataFrames")
        return to_words(own)

    def _to_frames(self, dataset: TableDataset) -> dict[str, pandas.DataFrame]:
        return inputs.flat_frames(self.tables, dataset.id)

    def _subject(self, role: str) -> str:
        return f"the {role} frame"

    def _write(self, role: str, path: Path) -> None:
        self.subjects[path] = self._subject(role)
        write_frame(self.frames[role], path)


class NetworkSource(TableSource):
    def __init__(self, graph: Any, subjects: dict[Path, str]) -> None:
        super().__init__({}, subjects)
        self.graph = graph

    def _own_words(self, words: list[str]) -> list[str]:
        settled = [f"dataset.{name}" for name in SETTLED_BY_NETWORK]
        _refuse(words, ["dataset", *settled], "a NetworkX graph")
        files = {f"dataset.{role}": folders.GIVEN.format(role) for role in ("nodes", "edges")}
        name = {"dataset.name": self.graph.name or "graph"}
        return to_words({"dataset": "csv"} | files | name | inputs.NETWORK_COLUMNS)

    def _to_frames(self, dataset: TableDataset) -> dict[str, pandas.DataFrame]:
        from gnnrun.data.tables.networks import to_frames  # Loads NetworkX.

        return inputs.flat_frames(to_frames(self.graph, dataset.undirected), dataset.id)

    def _subject(self, role: str) -> str:
        return inputs.NETWORK_SUBJECTS[role]


def choose_source(
    graphs: Sequence[Any], nodes: Any, edges: Any, subjects: dict[Path, str]
) -> Source:
    """`subjects` gains what to call each file that the source writes."""
    has_tables = nodes is not None or edges is not None
    if any(isinstance(graph, pandas.DataFrame | Path) for graph in graphs):
        raise GnnrunError("Name the tables: run(nodes=..., edges=..., label=...).")
    if len(graphs) + has_tables > 1:
        raise GnnrunError("Give one graph: nodes= and edges=, a NetworkX graph or a Data object.")
    if has_tables:
        if nodes is None or edges is None:
            raise GnnrunError("A graph needs both nodes= and edges=. Add the one that is missing.")
        tables = {"nodes": nodes, "edges": edges}
        return TableSource({role: inputs.as_table(role, t) for role, t in tables.items()}, subjects)
    if not graphs:
        return Source()
    networkx = sys.modules.get("networkx")  # Whoever has such a graph has imported it.
    if networkx and isinstance(graphs[0], networkx.Graph):
        return NetworkSource(graphs[0], subjects)
    if not type(graphs[0]).__module__.startswith("torch_geometric") and not hasattr(graphs[0], "y"):
        raise GnnrunError(
            f"run takes no {type(graphs[0]).__name__}. Give settings as KEY=VALUE, and a graph as "
            "nodes= and edges=, a NetworkX graph or a PyG Data object."
        )
    return PygSource(graphs[0], subjects)


def _one_or_several(label: Any) -> Any:
    if isinstance(label, pandas.Series | pandas.DataFrame):
        raise GnnrunError("label= takes a column's name. Put the labels in a column of nodes=.")
    if isinstance(label, str) or not isinstance(label, Iterable):
        return label
    names = list(label)
    return names[0] if len(names) == 1 else names


def _refuse(words: Sequence[str], keys: Sequence[str], given: str) -> None:
    for key in map(key_of, words):
        if key in keys:
            raise GnnrunError(f"Give either {given} or {key}=..., not both.")
