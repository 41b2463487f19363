"""The one in-memory form that every source is read into."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from gnnrun.config.ranges import MAX_CLASSES, MAX_EDGES, MAX_NODES
from gnnrun.errors import GnnrunError

Matrix: TypeAlias = np.ndarray | sparse.csr_array
Codebook: TypeAlias = dict[str, Any]  # What reading decided and fitted: a run's encoding.json.
UNLABELLED = -1
UNUSED, TRAIN, VAL, TEST = range(4)
SPARSE_BELOW = 0.15  # The density under which a sparse product beats a dense one.


@dataclass(frozen=True, kw_only=True)
class Graph:
    features: Matrix  # [nodes, features] float32
    adjacency: sparse.csr_array  # [targets, sources]: row i holds the edges into node i
    labels: np.ndarray  # [nodes] int64, an index into `classes` or UNLABELLED
    classes: list[str]  # The names of the classes, of the labels, or of the one amount.
    task: str = "classification"
    # For other tasks, [nodes, classes] amounts or flags. `labels` is then 0 where they are known.
    values: np.ndarray | None = None
    splits: np.ndarray | None = None  # [stored splits, nodes] int8: UNUSED, TRAIN, VAL or TEST
    splits_name: str = "public"  # The value of `split` that stands for them.
    ids: np.ndarray | None = None  # [nodes] the source's own ids; None where they are 0, 1, ...
    originals: np.ndarray | None = None  # [nodes] the node whose features each copies, or itself
    positions: np.ndarray | None = None  # The table of data/positions.py, which a run stores.
    weighted: bool = False
    # [edges, features] float32, in the order of data/edge_features.py, for a model that reads them.
    edge_features: np.ndarray | None = None
    generated: bool = False
    notes: list[str] = field(default_factory=list)  # What reading did, for the user to check.
    codebook: Codebook = field(default_factory=dict)
    fingerprint: str = ""

    @property
    def num_nodes(self) -> int:
        return len(self.labels)

    @property
    def num_features(self) -> int:
        return int(self.features.shape[1])

    @property
    def truth(self) -> np.ndarray:
        """What is to be predicted, with one entry or row for each node."""
        return self.labels if self.values is None else self.values

    def knowing_only(self, nodes: np.ndarray) -> "Graph":
        """With the labels of all other nodes hidden."""
        labels = np.full(self.num_nodes, UNLABELLED)
        labels[nodes] = self.labels[nodes]
        if self.values is None:
            return replace(self, labels=labels)
        values = np.zeros_like(self.values)
        values[nodes] = self.values[nodes]
        return replace(self, labels=labels, values=values)

    @property
    def edge_fingerprint(self) -> str:
        """Apart from `fingerprint`, so that models with and without them share a table's column."""
        return "" if self.edge_features is None else digest([self.edge_features])

    @property
    def degrees(self) -> np.ndarray:
        return np.diff(self.adjacency.indptr)

    @property
    def node_ids(self) -> np.ndarray:
        return np.arange(self.num_nodes) if self.ids is None else self.ids


def build_adjacency(
    sources: np.ndarray, targets: np.ndarray, nodes: int, weights: np.ndarray | None = None
) -> sparse.csr_array:
    """A repeated edge counts once or, if edges have weights, with their sum."""
    if nodes > MAX_NODES or len(sources) > MAX_EDGES // 2:
        raise GnnrunError(
            f"{nodes:,} nodes and {len(sources):,} edges are past the limits of {MAX_NODES:,} and "
            f"{MAX_EDGES // 2:,}. Use a subgraph."
        )
    for ends in (sources, targets):
        if len(ends) and not 0 <= ends.min() <= ends.max() < nodes:
            raise GnnrunError(
                f"The edges name nodes from {ends.min()} to {ends.max()}, but the graph has "
                f"{nodes:,} nodes. Number the nodes from 0."
            )
    if weights is not None and not (np.isfinite(weights) & (weights >= 0)).all():
        raise GnnrunError("Some edge weights are negative or not finite. Correct or remove them.")
    values = np.ones(len(sources), np.float32) if weights is None else weights.astype(np.float32)
    entries = (targets.astype(np.int32), sources.astype(np.int32))
    adjacency = sparse.csr_array((values, entries), shape=(nodes, nodes))
    if weights is None:
        adjacency.data[:] = 1
    adjacency.eliminate_zeros()
    return adjacency


def compact(features: Any) -> Matrix:
    """As float32, sparse or dense: whichever trains faster."""
    is_sparse = sparse.issparse(features)
    stored = features.nnz if is_sparse else np.count_nonzero(features)
    with np.errstate(over="ignore"):  # `check` reports what overflows.
        if stored < SPARSE_BELOW * features.shape[0] * features.shape[1]:
            return sparse.csr_array(features, dtype=np.float32)
        return np.ascontiguousarray(features.toarray() if is_sparse else features, np.float32)


def stored_values(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.data


def spread_rows(rows: int, most: int) -> np.ndarray:
    """All the rows or, if there are more than `most`, the same random ones each time."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def check(graph: Graph) -> None:
    sizes = {"feature rows": graph.features.shape[0], "labels": graph.num_nodes}
    if graph.splits is not None:
        sizes["entries in each mask"] = graph.splits.shape[1]
    if len(set(sizes.values())) > 1:
        found = ", ".join(f"{size:,} {name}" for name, size in sizes.items())
        raise GnnrunError(f"The graph has {found}. Give one of each for every node.")
    finite = np.isfinite(stored_values(graph.features))
    if not finite.all():
        first = int(finite.argmin())
        if isinstance(graph.features, np.ndarray):
            row = first // graph.num_features
        else:
            row = int(np.searchsorted(graph.features.indptr, first, "right")) - 1
        raise GnnrunError(
            f"Node {graph.node_ids[row]} has a feature that is NaN, infinite or beyond 3e38 "
            f"({finite.size - finite.sum():,} values in all). Fill or remove those values."
        )
    if graph.task == "classification" and not 2 <= len(graph.classes) <= MAX_CLASSES:
        raise GnnrunError(
            f"Classification needs 2 to {MAX_CLASSES:,} classes, and the labels have "
            f"{len(graph.classes):,}. Check that these are the labels you meant."
        )


def digest(matrices: Iterable[Matrix]) -> str:
    hasher = hashlib.sha256()
    for matrix in matrices:
        hasher.update(str(tuple(map(int, matrix.shape))).encode())
        arrays = [stored_values(matrix)]
        if not isinstance(matrix, np.ndarray):
            arrays += [matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32)]
        for array in arrays:
            hasher.update(np.ascontiguousarray(array).data)
    return hasher.hexdigest()[:16]
