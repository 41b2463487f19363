"""What `gnnrun inspect` prints about a graph."""

import numpy as np
from rich.console import Console

from gnnrun.config import Dataset
from gnnrun.data.graph import UNLABELLED, Graph, stored_values
from gnnrun.data.splits import NodeSplit
from gnnrun.report.console import cell, new_table, say


def print_inspection(
    console: Console, dataset: Dataset, graph: Graph, split: NodeSplit, split_name: str
) -> None:
    edges, degrees, labels = graph.adjacency, graph.degrees, graph.labels
    targets = np.repeat(np.arange(graph.num_nodes, dtype=np.int32), degrees)
    apart = targets != edges.indices
    small_labels = labels.astype(np.int16)  # Edges read them at random, so keep them in the cache.
    ends = np.repeat(small_labels, degrees), small_labels[edges.indices]
    alike = (ends[0] == ends[1])[apart & (np.minimum(*ends) != UNLABELLED)]
    connected = degrees > (edges.diagonal() != 0)
    connected[edges.indices[apart]] = True
    density = np.count_nonzero(stored_values(graph.features)) / graph.num_nodes / graph.num_features
    symmetric = dataset.undirected or (edges != edges.T).nnz == 0
    direction = (
        f"undirected: {apart.sum() // 2:,} pairs, each counted both ways"
        if symmetric
        else "directed"
    )
    rows = {
        "nodes": f"{graph.num_nodes:,}",
        "edges": f"{edges.nnz:,} ({direction}{'; weighted' if graph.weighted else ''})",
        "self-loops": f"{(~apart).sum():,}",
        "features": f"{graph.num_features:,} ({density:.1%} non-zero)",
        "classes": f"{len(graph.classes):,}",
        "degree" if symmetric else "in-degree": (
            f"mean {degrees.mean():.1f}, median {np.median(degrees):g}, "
            f"min {degrees.min():,}, max {degrees.max():,}"
        ),
        "homophily": f"{alike.mean():.3f} of edges join nodes of one class" if len(alike) else "–",
        "isolated nodes": f"{(~connected).sum():,}",
        "unlabelled nodes": f"{(labels == UNLABELLED).sum():,}",
        "split": (
            f"{split_name}: {len(split.train):,} training, {len(split.val):,} validation, "
            f"{len(split.test):,} test"
        ),
    }
    say(console, dataset.name + (" (generated)" if graph.generated else ""), "bold")
    for note in graph.notes:
        say(console, note, "dim")
    facts = new_table(["", ""], text_columns=2)
    for row in rows.items():
        facts.add_row(*row)
    console.print(facts)
    say(console)

    parts = (
        labels[labels != UNLABELLED],
        labels[split.train],
        labels[split.val],
        labels[split.test],
    )
    counts = np.array([np.bincount(part, minlength=len(graph.classes)) for part in parts]).T
    balance = new_table(["class", "share", "nodes", "training", "validation", "test"])
    for class_name, row in zip(graph.classes, counts, strict=True):
        balance.add_row(cell(class_name), f"{row[0] / len(parts[0]):.1%}", *(f"{n:,}" for n in row))
    console.print(balance)
