"""Predict, then propagate by personalised PageRank. Gasteiger et al. 2019, arXiv:1810.05997."""

from collections.abc import Sequence
from dataclasses import dataclass

from scipy import sparse
from torch import Tensor

from gnnrun.config import Depth, Share
from gnnrun.models.base import Layer
from gnnrun.models.linear import Linear
from gnnrun.models.skeleton import Place, Skeleton
from gnnrun.ops.features import Features
from gnnrun.ops.normalization import renormalized
from gnnrun.sampling.blocks import Block


@dataclass(frozen=True, kw_only=True)
class Options(Skeleton):
    steps: Depth
    alpha: Share

    @property
    def hops(self) -> int:
        return self.steps

    def matrix(self, adjacency: sparse.csr_array) -> sparse.csr_array:
        return renormalized(adjacency)

    def convolution(self, place: Place) -> Layer:
        linear = self.linear(place.inputs, place.outputs)
        return PageRank(linear, self.steps, self.alpha) if place.last else linear


class PageRank(Layer):
    def __init__(self, linear: Linear, steps: int, alpha: float) -> None:
        super().__init__()
        self.linear, self.hops, self.alpha = linear, steps, alpha

    def forward(self, x: Features, blocks: Sequence[Block]) -> Tensor:
        out = start = self.linear(x)
        for block in blocks:
            out, start = block.edges @ out, block.targets(start)
            out = out.lerp(start.to(out.dtype), self.alpha)
        return out
