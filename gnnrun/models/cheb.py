"""Chebyshev spectral convolution. Defferrard et al. 2016, arXiv:1606.09375."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from torch import Tensor, nn

from gnnrun.config.models import ChebSettings
from gnnrun.data.adjacency import identity_like, normalized, without_self_loops
from gnnrun.models.base import Layer
from gnnrun.models.skeleton import Place, Skeleton
from gnnrun.ops.features import Features
from gnnrun.sampling.blocks import Block


class Options(ChebSettings, Skeleton):
    def matrix(self, adjacency: sparse.csr_array) -> sparse.csr_array:
        """The normalised Laplacian, scaled to eigenvalues from -1 to 1."""
        identity = identity_like(adjacency)
        edges = adjacency if self.keep_self_loops else without_self_loops(adjacency)
        # By out-degree, as PyG's ChebConv has it.
        laplacian = identity - normalized(edges, "symmetric", degree_axis=0)
        largest = _largest_eigenvalue(laplacian) if self.lambda_max == "exact" else self.lambda_max
        return laplacian * np.float32(2 / largest) - identity

    def convolution(self, place: Place) -> Layer:
        return ChebyshevConvolution(self, place)


class ChebyshevConvolution(Layer):
    def __init__(self, options: Options, place: Place) -> None:
        super().__init__()
        self.hops = options.degree
        self.terms = nn.ModuleList(
            options.linear(place.inputs, place.outputs, bias=order == 0)
            for order in range(options.degree + 1)
        )

    def forward(self, x: Features, blocks: Sequence[Block]) -> Tensor:
        # Clenshaw's recurrence, b[k] = xW[k] + 2 L b[k+1] - b[k+2], sums the series from its
        # highest term down, so only transformed features are ever propagated.
        out, before = self.terms[-1](x), None
        for done, block in enumerate(blocks, start=1):
            order = self.hops - done
            own = self.terms[order](x, blocks[:done])
            term = own.add(block.edges @ out, alpha=2 if order else 1)
            if before is not None:
                term = term - block.targets(before)
            out, before = term, block.targets(out)
        return out


def _largest_eigenvalue(matrix: sparse.csr_array) -> float:
    from scipy.sparse.linalg import eigs

    if matrix.shape[0] < 100:  # ARPACK needs room to iterate.
        return float(np.abs(np.linalg.eigvals(matrix.toarray())).max())
    start = np.random.default_rng(0).random(matrix.shape[0])
    return float(np.abs(eigs(matrix.astype(float), 1, v0=start, tol=1e-6)[0][0]))
