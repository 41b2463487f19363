"""Batches in which every layer works on the same nodes, and on all the edges among them."""

import numpy as np
from scipy import sparse

from gnnrun.ops.sparse import Sparse
from gnnrun.sampling import kernels
from gnnrun.sampling.blocks import Batch, Block, DeviceGraph


class Subgraphs:
    """Cuts subgraphs out of one matrix, in a time that does not depend on the rest of it."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        self.matrix = matrix
        self._position = np.full(matrix.shape[0], -1, np.int32)

    def among(self, nodes: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
        """The rows and columns of sorted `nodes`, and each entry's place in the whole matrix."""
        matrix = self.matrix
        indptr, columns, entries = kernels.induce(
            matrix.indptr, matrix.indices, nodes, self._position
        )
        shape = (len(nodes), len(nodes))
        return sparse.csr_array((matrix.data[entries], columns, indptr), shape=shape), entries


def restoring_factors(edges: sparse.csr_array, degrees: np.ndarray) -> np.ndarray:
    """For each entry of `edges`, the factor by which its row comes to add up to its degree."""
    lengths = np.diff(edges.indptr)
    return np.repeat(degrees, lengths) / np.repeat(edges.sum(axis=1), lengths)


def subgraph_batch(
    graph: DeviceGraph, nodes: np.ndarray, matrix: sparse.csr_array, rows: np.ndarray, hops: int
) -> Batch:
    """`matrix` propagates among `nodes`, and `nodes[rows]` are the targets."""
    block = Block(Sparse.from_scipy(matrix, graph.device), None)
    sources, targets = graph.index(nodes), graph.index(nodes[rows])
    return Batch(graph.gather(nodes), sources, [block] * hops, targets, graph.index(rows))
