"""Spreading the training residuals of a regression. Jia & Benson 2020, arXiv:2002.08274."""

import numpy as np
from scipy import sparse

from gnnrun.data.adjacency import normalized, without_self_loops


def spread_residuals(
    adjacency: sparse.csr_array, train: np.ndarray, residuals: np.ndarray, steps: int
) -> np.ndarray:
    """Every node's likely residual: r on `train`, and elsewhere the solution of
    L[U,U] r[U] = -L[U,train] r, with L the normalised Laplacian of the undirected graph."""
    from scipy.sparse.linalg import cg

    edges = normalized(without_self_loops(adjacency.maximum(adjacency.T).tocsr()), "symmetric")
    spread = np.zeros(adjacency.shape[0])
    spread[train] = residuals
    others = np.setdiff1d(np.arange(len(spread)), train)
    laplacian = sparse.eye_array(len(others)) - edges[others][:, others]
    spread[others] = cg(laplacian, (edges @ spread)[others], maxiter=steps)[0]
    return spread
