"""NumPy archives in the graph2gauss or heterophilous-benchmark layout. Never opens a pickle."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.lib.npyio import NpzFile
from scipy import sparse

from gnnrun.config import Dataset, NpzDataset
from gnnrun.data.graph import TEST, TRAIN, VAL, Graph, build_adjacency, number_labels
from gnnrun.data.masks import splits_from_masks
from gnnrun.errors import GnnrunError

Arrays = Mapping[str, np.ndarray]
MASKS = {TRAIN: "train_masks", VAL: "val_masks", TEST: "test_masks"}


def locate(dataset: NpzDataset, data_dir: Path) -> list[Path]:
    return [dataset.path]


def read(dataset: Dataset, files: list[Path], data_dir: Path) -> Graph:
    with files[0].open("rb") as file, NpzFile(file) as archive:
        try:
            return from_arrays(archive)
        except KeyError as error:
            raise GnnrunError(
                f"{files[0]}: {error.args[0]}; it holds {', '.join(archive)}. Save edges, "
                "node_labels and node_features, or graph2gauss's adj_*, attr_* and labels."
            ) from error


def from_arrays(archive: Arrays) -> Graph:
    graph = _read_edge_list(archive) if "edges" in archive else _read_graph2gauss(archive)
    if masks := {role: archive[name] for role, name in MASKS.items() if name in archive}:
        splits, notes = splits_from_masks(masks)
        return replace(graph, splits=splits, notes=notes)
    return graph


def _read_edge_list(archive: Arrays) -> Graph:
    labels, classes = number_labels(archive["node_labels"])
    edges, weights = archive["edges"], archive.get("edge_weights")
    if edges.ndim != 2 or edges.shape[1] != 2 or (edges.size and edges.dtype.kind not in "iu"):
        raise ValueError(f"edges must be integers of shape [edges, 2], not {edges.shape}")
    return Graph(
        features=_features(archive, "node_features", len(labels)),
        adjacency=build_adjacency(edges[:, 0], edges[:, 1], len(labels), weights),
        labels=labels,
        classes=classes,
        weighted=weights is not None,
    )


def _read_graph2gauss(archive: Arrays) -> Graph:
    labels, classes = number_labels(archive["labels"])
    edges = _csr(archive, "adj").tocoo()
    return Graph(
        features=_features(archive, "attr_matrix", len(labels)),
        adjacency=build_adjacency(edges.row, edges.col, len(labels), edges.data),
        labels=labels,
        classes=classes,
        weighted=bool((edges.data != 1).any()),
    )


def _features(archive: Arrays, dense_name: str, nodes: int) -> np.ndarray | sparse.csr_array:
    if "attr_data" in archive:
        return _csr(archive, "attr")
    features = archive.get(dense_name, np.empty((nodes, 0)))
    if features.ndim != 2:
        raise ValueError(f"{dense_name} must have shape [nodes, features], not {features.shape}")
    return features


def _csr(archive: Arrays, prefix: str) -> sparse.csr_array:
    parts = tuple(archive[f"{prefix}_{part}"] for part in ("data", "indices", "indptr"))
    matrix = sparse.csr_array(parts, shape=tuple(archive[f"{prefix}_shape"]))
    matrix.check_format(full_check=True)  # The kernels trust their indices.
    return matrix
