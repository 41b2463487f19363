"""`gnnrun inspect`: how a graph was read, and its sizes, degrees, classes and split."""

from argparse import Namespace

import numpy as np
from rich.console import Console
from rich.table import Table

from gnnrun.compose.catalog import Catalog
from gnnrun.compose.composer import Composer
from gnnrun.compose.overrides import quote_text
from gnnrun.config.datasets import Dataset
from gnnrun.config.validation import link_dataset, parse_group, parse_session
from gnnrun.data.graph import UNLABELLED, Graph, stored_values
from gnnrun.data.load import load_graph
from gnnrun.data.splits import NodeSplit, describe_split, draw_split
from gnnrun.report.console import cell, new_table, open_console, say
from gnnrun.report.wording import split_sizes


def run(arguments: Namespace) -> int:
    composed = Composer(Catalog(arguments.config_dir)).compose(quote_text(arguments.words))
    session = parse_session(composed.settings)
    dataset = parse_group("dataset", composed.settings, composed.typed)
    split = parse_group("split", composed.settings, composed.typed)
    graph = load_graph(link_dataset(dataset, split, session), session.data_dir, session.cache_dir)
    nodes = draw_split(graph, split, session.seed)
    _print_inspection(open_console(), dataset, graph, nodes, describe_split(graph, split))
    return 0


def _print_inspection(
    console: Console, dataset: Dataset, graph: Graph, split: NodeSplit, split_name: str
) -> None:
    say(console, f"{dataset.name} (generated)" if graph.generated else dataset.name, "bold")
    for note in graph.notes:
        say(console, note, "dim")
    facts = new_table(["", ""], text_columns=2)
    for row in _facts(graph, dataset.undirected).items():
        facts.add_row(*row)
    sizes = split_sizes(len(split.train), len(split.val), len(split.test))
    facts.add_row("split", f"{split_name}: {sizes}")
    console.print(facts)
    say(console)
    is_amount = graph.task == "regression"
    console.print(_amounts(graph, split) if is_amount else _class_balance(graph, split))


def _facts(graph: Graph, made_undirected: bool) -> dict[str, str]:
    adjacency = graph.adjacency
    degrees = graph.degrees
    targets = np.repeat(np.arange(graph.num_nodes, dtype=np.int32), degrees)
    joins_two_nodes = targets != adjacency.indices  # For each edge; false for a self-loop.
    connected = degrees > (adjacency.diagonal() != 0)  # An edge arrives from another node,
    connected[adjacency.indices[joins_two_nodes]] = True  # or leaves for one.
    density = np.count_nonzero(stored_values(graph.features)) / graph.num_nodes / graph.num_features

    symmetric = made_undirected or (adjacency != adjacency.T).nnz == 0
    kind = "directed"
    if symmetric:
        kind = f"undirected: {joins_two_nodes.sum() // 2:,} pairs, each counted both ways"
    if graph.weighted:
        kind += "; weighted"
    return {
        "nodes": f"{graph.num_nodes:,}",
        "edges": f"{adjacency.nnz:,} ({kind})",
        "self-loops": f"{(~joins_two_nodes).sum():,}",
        "features": f"{graph.num_features:,} ({density:.1%} non-zero)",
        **_task(graph),
        "degree" if symmetric else "in-degree": (
            f"mean {degrees.mean():.1f}, median {np.median(degrees):g}, "
            f"min {degrees.min():,}, max {degrees.max():,}"
        ),
        **({"homophily": _homophily(graph, joins_two_nodes)} if graph.values is None else {}),
        "isolated nodes": f"{(~connected).sum():,}",
        "unlabelled nodes": f"{(graph.labels == UNLABELLED).sum():,}",
    }


def _task(graph: Graph) -> dict[str, str]:
    if graph.task == "regression":
        return {"task": "regression"}
    return {"classes" if graph.values is None else "labels": f"{len(graph.classes):,}"}


def _amounts(graph: Graph, split: NodeSplit) -> Table:
    table = new_table([graph.classes[0], "least", "median", "mean", "most"])
    for name, nodes in (("training", split.train), ("validation", split.val), ("test", split.test)):
        if len(values := graph.truth[nodes]):
            figures = values.min(), np.median(values), values.mean(), values.max()
            table.add_row(name, *(f"{figure:,.6g}" for figure in figures))
    return table


def _homophily(graph: Graph, joins_two_nodes: np.ndarray) -> str:
    labels = graph.labels.astype(np.int16)  # They are read at random, so keep them in the cache.
    target_labels = np.repeat(labels, graph.degrees)
    source_labels = labels[graph.adjacency.indices]
    counted = joins_two_nodes & (target_labels != UNLABELLED) & (source_labels != UNLABELLED)
    if not counted.any():
        return "–"
    share = (target_labels == source_labels)[counted].mean()
    return f"{share:.3f} of edges join nodes of one class"


def _class_balance(graph: Graph, split: NodeSplit) -> Table:
    labelled = np.flatnonzero(graph.labels != UNLABELLED)
    parts = (labelled, split.train, split.val, split.test)
    if graph.values is None:
        counts = [np.bincount(graph.labels[part], minlength=len(graph.classes)) for part in parts]
    else:
        counts = [graph.values[part].sum(axis=0) for part in parts]
    table = new_table(["class", "share", "nodes", "training", "validation", "test"])
    for name, *row in zip(graph.classes, *counts, strict=True):
        table.add_row(cell(name), f"{row[0] / len(labelled):.1%}", *(f"{n:,}" for n in row))
    return table
