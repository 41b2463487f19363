"""The propagation matrices that models build from a graph's adjacency."""

import numpy as np
from scipy import sparse


def with_self_loops(adjacency: sparse.csr_array) -> sparse.csr_array:
    """Give each node that lacks one a self-loop of weight 1."""
    return adjacency + sparse.diags_array((adjacency.diagonal() == 0).astype(np.float32)).tocsr()


def identity_like(adjacency: sparse.csr_array) -> sparse.csr_array:
    return sparse.eye_array(adjacency.shape[0], dtype=np.float32, format="csr")


def unweighted(adjacency: sparse.csr_array) -> sparse.csr_array:
    return (adjacency != 0).astype(np.float32)


def without_self_loops(adjacency: sparse.csr_array) -> sparse.csr_array:
    return adjacency - sparse.diags_array(adjacency.diagonal()).tocsr()


def normalized(adjacency: sparse.csr_array, how: str, degree_axis: int = 1) -> sparse.csr_array:
    """D^-½ A D^-½ (symmetric), D⁻¹A (row), AD⁻¹ (column) or A (none). 1/0 counts as 0."""
    if how == "none":
        return adjacency
    degree = adjacency.sum(axis=0 if how == "column" else degree_axis, dtype=np.float64)
    power = -0.5 if how == "symmetric" else -1
    factor = np.power(degree, power, where=degree > 0, out=np.zeros_like(degree)).astype(np.float32)
    values = adjacency.data.copy()
    if how != "column":
        values *= np.repeat(factor, np.diff(adjacency.indptr))
    if how != "row":
        values *= factor[adjacency.indices]
    return sparse.csr_array((values, adjacency.indices, adjacency.indptr), shape=adjacency.shape)


def renormalized(adjacency: sparse.csr_array) -> sparse.csr_array:
    """Kipf's Â: symmetric normalisation, self-loops included."""
    return normalized(with_self_loops(adjacency), "symmetric")
