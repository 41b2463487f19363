"""Mini-batches with sampled neighbours."""

from collections.abc import Iterator, Sequence

import numpy as np

from gnnrun.ops.sparse import Pattern, Sparse, to_device
from gnnrun.sampling import kernels
from gnnrun.sampling.ahead import one_ahead
from gnnrun.sampling.blocks import Batch, Block, DeviceGraph


class NeighborSampler:
    """`fanouts` start with the hop nearest the targets.

    With `in_place`, the first block points into the whole feature matrix, so nothing is gathered.
    That suits a first layer that aggregates before it does anything else.
    """

    def __init__(self, graph: DeviceGraph, fanouts: Sequence[int], in_place: bool = False) -> None:
        graph.matrix.sort_indices()
        self.graph = graph
        self.fanouts = fanouts
        self.in_place = in_place and graph.resident
        self._position = np.full(graph.num_nodes, -1, np.int32)

    def batches(self, groups: Sequence[np.ndarray], rng: np.random.Generator) -> Iterator[Batch]:
        """A batch for each group of targets, each sampled while the one before it trains."""
        return one_ahead(lambda targets: self.sample(targets, rng), groups)

    def sample(self, targets: np.ndarray, rng: np.random.Generator) -> Batch:
        graph = self.graph
        matrix = graph.matrix
        nodes = targets.astype(np.int64)
        blocks: list[Block] = []
        for hop, fanout in enumerate(self.fanouts, start=1):
            key = int(rng.integers(2**62))
            rows = kernels.sample_rows(
                matrix.indptr, matrix.indices, matrix.data, nodes, fanout, key
            )
            if self.in_place and hop == len(self.fanouts):
                block = Block(self._edges(rows, graph.num_nodes), graph.index(nodes))
                return Batch(graph.whole_features, None, [block, *blocks], graph.index(targets))
            nodes = kernels.renumber(nodes, rows[1], self._position)
            blocks.insert(0, Block(self._edges(rows, len(nodes)), None))
        return Batch(graph.gather(nodes), graph.index(nodes), blocks, graph.index(targets))

    def _edges(self, rows: tuple[np.ndarray, ...], sources: int) -> Sparse:
        indptr, columns, values = (to_device(part, self.graph.device) for part in rows)
        return Sparse(Pattern(indptr, columns, (len(indptr) - 1, sources)), values)
