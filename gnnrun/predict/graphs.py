"""The graph to predict on: the run's own, that graph with new nodes, or another."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas

from gnnrun.config.datasets import TableDataset
from gnnrun.config.schema import Config
from gnnrun.data import shift, structural
from gnnrun.data.graph import UNLABELLED, Codebook, Graph
from gnnrun.data.load import load_graph, with_stored_positions
from gnnrun.data.splits import NodeSplit, draw_split
from gnnrun.data.tables.assembly import reread_tables
from gnnrun.data.tables.encoders import LEFT_OUT
from gnnrun.data.tables.later import Additions, grow, read_replacement
from gnnrun.data.transforms import prepare
from gnnrun.errors import GnnrunError
from gnnrun.results import folders
from gnnrun.results.records import Result
from gnnrun.results.reopening import require_same_data
from gnnrun.training import checkpoints

RELATED = 0.5  # The share of the training graph's edges that a related graph has.
NO_NODES = np.empty(0, np.int64)
WITHOUT_POSITIONS = "To predict from degrees alone, train with dataset.positions=false."


@dataclass(frozen=True)
class Target:
    graph: Graph
    split_of: Callable[[int], NodeSplit]  # For a seed, the nodes whose labels its model may read.
    has_roles: bool = True  # Whether that split is the one that it was trained on.
    new: np.ndarray = field(default_factory=NO_NODES.copy)  # The nodes that training never saw.
    other_classes: np.ndarray | None = None  # Labels, as text, that the model does not know.
    trained_profile: shift.Profile | None = None
    notes: list[str] = field(default_factory=list)


def own_graph(folder: Path, result: Result, config: Config) -> Target:
    graph = _training_graph(folder, result, config)
    return Target(graph, lambda seed: draw_split(graph, config.split, seed))


def grown_graph(
    folder: Path, result: Result, stored: Config, config: Config, additions: Additions
) -> Target:
    dataset = _table_dataset(config)
    if (dataset.features is not None and additions.nodes is not None) != bool(additions.features):
        raise GnnrunError(
            "Give new_features=FILE if, and only if, there are new nodes and the model was trained "
            "with dataset.features."
        )
    trained = _training_graph(folder, result, stored)
    old = _as_read(trained, _table_dataset(stored))
    graph, other_classes = grow(old, dataset, additions)
    new = np.arange(old.num_nodes, graph.num_nodes)
    notes = [f"{len(new):,} new nodes", *graph.notes, *_reach(graph, new, trained.codebook)]
    places = pandas.Index(old.node_ids).get_indexer(trained.node_ids)  # It may be a subgraph.

    def split_of(seed: int) -> NodeSplit:
        split = draw_split(trained, config.split, seed)
        return NodeSplit(places[split.train], places[split.val], places[split.test])

    graph, profile = _prepared(graph, dataset, folder, result), trained.codebook["profile"]
    _require_known_nodes(graph, trained, folder, result)
    return Target(graph, split_of, True, new, other_classes, profile, notes)


def other_graph(folder: Path, result: Result, stored: Config, config: Config) -> Target:
    """A model that reads labels may read all that are given."""
    dataset, codebook = _table_dataset(config), folders.read_codebook(folder, result)
    if codebook is None:
        raise GnnrunError(f"{folder / folders.CODEBOOK} is missing. Restore it, or train again.")
    new, notes, trained = NO_NODES, [], None
    try:
        trained = _training_graph(folder, result, stored)
        codebook = trained.codebook
    except (GnnrunError, OSError):
        notes.append("The training files have changed or gone, so no node is scored as new.")
    graph, other_classes = read_replacement(
        dataset, codebook, trained.node_ids if trained else None
    )
    nodes = np.flatnonzero(graph.labels != UNLABELLED)
    if not len(nodes) and config.spreads_labels:
        raise GnnrunError(
            f"This run spreads labels, and {dataset.nodes} has none. Label some nodes."
        )
    marks = codebook.get("landmarks", [])
    if (
        config.model.reads_features
        and structural.share_found(marks, graph.adjacency, graph.node_ids) < RELATED
    ):
        raise GnnrunError(
            f"The model learnt where nodes lie in the training graph, and {dataset.edges} lacks "
            f"most of that graph's edges, so those positions mean nothing there. "
            f"{WITHOUT_POSITIONS}"
        )
    if trained is not None:
        labelled = trained.node_ids[trained.labels != UNLABELLED]
        new = np.flatnonzero(~pandas.Index(graph.node_ids).isin(labelled))
    if "profile" not in codebook:
        notes.append("Without them, this run also has nothing to test the new data against.")
    split = NodeSplit(nodes, NO_NODES, NO_NODES)
    notes, graph = [*graph.notes, *notes], _prepared(graph, dataset, folder, result)
    _require_known_nodes(graph, trained, folder, result)
    return Target(graph, lambda _: split, False, new, other_classes, codebook.get("profile"), notes)


def _training_graph(folder: Path, result: Result, config: Config) -> Graph:
    codebook = folders.read_codebook(folder, result)
    graph = load_graph(config.dataset, config.data_dir, config.cache_dir, codebook, folder)
    tip = " To treat them as a new graph, add dataset.nodes=FILE dataset.edges=FILE."
    is_table = isinstance(config.dataset, TableDataset)
    fingerprints = graph.fingerprint, graph.edge_fingerprint
    require_same_data(result, *fingerprints, graph.classes, tip if is_table else "")
    return graph


def _as_read(trained: Graph, dataset: TableDataset) -> Graph:
    """The training graph before `prepare`. Where preparing it again would come to the same, the
    prepared one serves, which spares reading its files."""
    has_features = any(each["kind"] not in LEFT_OUT for each in trained.codebook["columns"])
    is_whole = not (dataset.labelled_only or dataset.largest_component)
    hides_weights = trained.weighted and dataset.undirected  # It keeps the larger direction's.
    hides_edges = hides_weights or trained.edge_features is not None
    if has_features and is_whole and dataset.normalize == "none" and not hides_edges:
        return trained
    return reread_tables(dataset, trained.codebook)


def _table_dataset(config: Config) -> TableDataset:
    if not isinstance(config.dataset, TableDataset):
        raise GnnrunError("New node and edge files need a model that was trained with dataset=csv.")
    return config.dataset


def _prepared(graph: Graph, dataset: TableDataset, folder: Path, result: Result) -> Graph:
    assert result.data is not None
    has_features = graph.num_features > 0
    if has_features and graph.num_features != result.data.features:
        raise GnnrunError(
            f"The new files give {graph.num_features:,} features, and the model reads "
            f"{result.data.features:,}. Check dataset.features."
        )
    graph = with_stored_positions(graph, folder)
    return prepare(graph, replace(dataset, labelled_only=False, largest_component=False))


def _require_known_nodes(graph: Graph, trained: Graph | None, folder: Path, result: Result) -> None:
    """A user's module that has weights for each node applies only to the nodes that it learnt."""
    assert result.data is not None
    is_same = trained is not None and np.array_equal(graph.node_ids, trained.node_ids)
    if "num_nodes" not in result.module_inputs or is_same:
        return
    weights = checkpoints.load(folders.SeedFolder(folder, result.runs[0].seed).checkpoint)
    if any(result.data.nodes in weight.shape for weight in weights.values()):
        raise GnnrunError(
            f"{result.model} has weights for each of its {result.data.nodes:,} training nodes, so "
            "it cannot predict for other nodes, or for those in another order. Train it again on "
            "the new graph."
        )


def _reach(graph: Graph, new: np.ndarray, codebook: Codebook) -> list[str]:
    """A note on the new nodes that no path joins to the training graph."""
    from scipy.sparse.csgraph import connected_components

    component = connected_components(graph.adjacency, connection="weak")[1]
    apart = np.count_nonzero(~np.isin(component[new], component[: graph.num_nodes - len(new)]))
    note = f"{apart:,} of the {len(new):,} new nodes are not connected to the training graph"
    if "landmarks" in codebook and apart > RELATED * len(new):
        raise GnnrunError(
            f"{note}, and the model knows a node by where it lies in that graph. Give their edges "
            f"in new_edges=FILE. {WITHOUT_POSITIONS}"
        )
    return [note] if apart else []
