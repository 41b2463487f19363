"""Blocks, and cutting a graph down to what some target nodes depend on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gnnrun.data.graph import Matrix
from gnnrun.ops.sparse import Constant, Pattern, Sparse, to_device

NEARLY_ALL = 0.9  # Past this share of the nodes, cutting saves less than its gathers cost.


@dataclass
class Block:
    """One hop: the rows of the model's propagation matrix for some targets."""

    edges: Sparse  # [targets, sources]
    own_rows: Tensor | None  # Each target's position among the sources; None if they come first.

    def targets(self, x: Tensor) -> Tensor:
        """The targets' own rows of a tensor that has one row for each source."""
        if self.own_rows is not None:
            return x.index_select(0, self.own_rows)
        return x if len(x) == self.edges.shape[0] else x[: self.edges.shape[0]]

    @cached_property
    def gathering_pairs(self) -> Sparse:
        """[2 * targets, sources]. Row 2i sums target i's neighbours, and row 2i + 1 copies it."""
        targets, sources = self.edges.shape
        joined = self.edges.with_ones_appended(self._own_columns())
        ends = joined.pattern.indptr[1:]
        row_ends = torch.stack([ends - 1, ends], dim=1).flatten()
        indptr = torch.cat([ends.new_zeros(1), row_ends])
        pattern = Pattern(indptr, joined.pattern.columns, (2 * targets, sources))
        return Sparse(pattern, joined.values)

    @cached_property
    def summing_pairs(self) -> Sparse:
        """[targets, 2 * sources], for a table with two rows to each source.

        A target sums the first rows of its neighbours, and adds its own second row.
        """
        targets, sources = self.edges.shape
        pattern = self.edges.pattern
        spread = Pattern(pattern.indptr, 2 * pattern.columns, (targets, 2 * sources))
        return Sparse(spread, self.edges.values).with_ones_appended(2 * self._own_columns() + 1)

    def _own_columns(self) -> Tensor:
        if self.own_rows is not None:
            return self.own_rows
        return torch.arange(self.edges.shape[0], device=self.edges.values.device)


@dataclass
class Batch:
    x: Tensor | Sparse  # One row for each of `sources`.
    sources: Tensor | None  # Node indices; None for every node, in order.
    blocks: list[Block]  # From the input towards the targets.
    targets: Tensor  # Node indices.
    target_rows: Tensor | None = None  # Their rows of the output, where it has others too.


class DeviceGraph:
    """A propagation matrix and features on the host, from which batches for a device are made.

    Features that are not `resident` stay on the host, and each batch streams its rows.
    """

    def __init__(
        self, matrix: sparse.csr_array, features: Matrix, device: torch.device, resident: bool
    ) -> None:
        self.matrix = matrix
        self.features = features
        self.device = device
        self.resident = resident and isinstance(features, np.ndarray)
        self.num_nodes = matrix.shape[0]
        self.all_nodes = np.arange(self.num_nodes)

    def with_matrix(self, matrix: sparse.csr_array) -> "DeviceGraph":
        """Another graph over the same copy of the features."""
        other = DeviceGraph(matrix, self.features, self.device, self.resident)
        if self.resident:
            other.whole_features = self.whole_features
        return other

    @cached_property
    def whole_block(self) -> Block:
        return Block(Sparse.from_scipy(self.matrix, self.device), None)

    @cached_property
    def whole_features(self) -> Tensor | Sparse:
        if isinstance(self.features, np.ndarray):
            return to_device(self.features, self.device).as_subclass(Constant)
        return Sparse.from_scipy(self.features, self.device)

    def gather(self, nodes: np.ndarray) -> Tensor | Sparse:
        if not isinstance(self.features, np.ndarray):
            return Sparse.from_scipy(self.features[nodes], self.device)
        if self.resident:
            assert isinstance(self.whole_features, Tensor)
            return self.whole_features.index_select(0, self.index(nodes))
        return stream_rows(torch.from_numpy(self.features), nodes, self.device)

    def index(self, nodes: np.ndarray) -> Tensor:
        return to_device(nodes.astype(np.int64, copy=False), self.device)

    def sources_of(self, targets: np.ndarray) -> np.ndarray:
        """The sorted `targets` and their neighbours."""
        if len(targets) == self.num_nodes:
            return targets
        needed = np.zeros(self.num_nodes, bool)
        needed[targets] = needed[self.matrix[targets].indices] = True
        return np.flatnonzero(needed)

    def cut(
        self, targets: np.ndarray, hops: int, whole_levels: int = 0
    ) -> tuple[np.ndarray, list[Block]]:
        """The sources and blocks that give sorted `targets` exactly their whole-graph outputs.

        The first `whole_levels` node sets, counting from the input, keep every node.
        """
        blocks: list[Block] = []
        for level in reversed(range(hops)):
            sources = self.all_nodes if level < whole_levels else self.sources_of(targets)
            if len(sources) > NEARLY_ALL * self.num_nodes:
                sources = self.all_nodes
            blocks.insert(0, self._block(targets, sources))
            targets = sources
        return targets, blocks

    def exact_batch(self, targets: np.ndarray, hops: int, whole_levels: int = 0) -> Batch:
        """A batch to keep and use in every epoch."""
        uncut_output = whole_levels > hops
        sources, blocks = self.cut(self.all_nodes if uncut_output else targets, hops, whole_levels)
        index = self.index(targets)
        rows = index if uncut_output else None
        if len(sources) == self.num_nodes:
            return Batch(self.whole_features, None, blocks, index, rows)
        x = self.gather(sources)
        x = x.as_subclass(Constant) if isinstance(x, Tensor) else x
        return Batch(x, self.index(sources), blocks, index, rows)

    def _block(self, targets: np.ndarray, sources: np.ndarray) -> Block:
        if len(targets) == self.num_nodes:
            return self.whole_block
        rows = self.matrix[targets]
        position = np.empty(self.num_nodes, np.int32)
        position[sources] = np.arange(len(sources))
        parts = (rows.data, position[rows.indices], rows.indptr)
        edges = sparse.csr_array(parts, shape=(len(targets), len(sources)))
        return Block(Sparse.from_scipy(edges, self.device), self.index(position[targets]))


def stream_rows(table: Tensor, rows: np.ndarray, device: torch.device) -> Tensor:
    """Rows of a host tensor, on `device`. Pinned memory lets the copy overlap with computing."""
    pinned = device.type == "cuda"
    gathered = torch.empty((len(rows), table.shape[1]), dtype=table.dtype, pin_memory=pinned)
    torch.index_select(table, 0, torch.from_numpy(rows), out=gathered)
    return gathered.to(device, non_blocking=pinned)
