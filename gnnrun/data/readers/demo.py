"""A generated citation-like graph: skewed degrees, homophily, and words that hint at the class."""

from pathlib import Path

import numpy as np
from scipy import sparse

from gnnrun.config.datasets import DemoDataset
from gnnrun.data.graph import Graph, Matrix, build_adjacency
from gnnrun.machine import require_memory

WORDS_PER_NODE = 16
TOPICAL_SHARE = 0.2


def locate(dataset: DemoDataset, data_dir: Path) -> list[Path]:
    return []


def read(dataset: DemoDataset, files: list[Path], data_dir: Path) -> Graph:
    nodes = dataset.nodes
    edges = int(nodes * dataset.degree / 2)
    values = nodes * (dataset.features if dataset.dense else 4 * WORDS_PER_NODE)
    require_memory(8 * values + 60 * edges, "This demo graph", "Lower dataset.nodes or .degree.")
    rng = np.random.default_rng(dataset.seed)
    labels = rng.permutation(nodes) % dataset.classes

    # Nodes are cited in proportion to a heavy-tailed popularity. Laid end to end in class order,
    # each class is one stretch of the total, so a uniform draw within it picks one of its nodes.
    order = np.argsort(labels, kind="stable")
    popularity = 1 + rng.pareto(2.0, nodes)
    class_mass = np.bincount(labels[order], popularity, dataset.classes)
    citing = rng.integers(nodes, size=edges)
    within = rng.random(edges) < dataset.homophily
    topic = np.where(within, labels[citing], rng.integers(dataset.classes, size=edges))
    position = np.cumsum(class_mass)[topic] - class_mass[topic] * rng.random(edges)
    cited = order[np.searchsorted(np.cumsum(popularity), position).clip(max=nodes - 1)]
    distinct = citing != cited
    return Graph(
        features=_features(dataset, labels, rng),
        adjacency=build_adjacency(citing[distinct], cited[distinct], nodes),
        labels=labels,
        classes=[f"topic {index}" for index in range(min(dataset.classes, nodes))],
        generated=True,
    )


def _features(dataset: DemoDataset, labels: np.ndarray, rng: np.random.Generator) -> Matrix:
    shape = (dataset.nodes, dataset.features)
    if dataset.dense:
        centres = rng.standard_normal((dataset.classes, dataset.features), np.float32)
        features = rng.standard_normal(shape, np.float32)
        features += (1.5 / dataset.features**0.5 * centres)[labels]
        return features
    rows = np.repeat(np.arange(dataset.nodes, dtype=np.int32), WORDS_PER_NODE)
    words = rng.integers(dataset.features, size=len(rows))
    topical = rng.random(len(rows)) < TOPICAL_SHARE
    # Word w belongs to class w % classes.
    own_words = (words - words % dataset.classes + labels[rows]) % dataset.features
    words = np.where(topical, own_words, words).astype(np.int32)
    return sparse.csr_array((np.ones(len(rows), bool), (rows, words)), shape=shape)
