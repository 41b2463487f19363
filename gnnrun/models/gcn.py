"""Graph convolutional network. Kipf & Welling 2017, arXiv:1609.02907."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from scipy import sparse
from torch import Tensor

from gnnrun.models.base import Layer
from gnnrun.models.linear import Linear
from gnnrun.models.skeleton import Place, Skeleton
from gnnrun.ops.features import Features, propagate
from gnnrun.ops.normalization import identity_like, normalized, with_self_loops
from gnnrun.sampling.blocks import Block


@dataclass(frozen=True, kw_only=True)
class Options(Skeleton):
    normalize: Literal["symmetric", "row", "none"]
    self_loops: bool | Literal["after"]
    double_self_loops: bool

    def matrix(self, adjacency: sparse.csr_array) -> sparse.csr_array:
        if self.self_loops == "after":
            return normalized(adjacency, self.normalize) + identity_like(adjacency)
        if self.self_loops and self.double_self_loops:
            adjacency = adjacency + identity_like(adjacency)
        elif self.self_loops:
            adjacency = with_self_loops(adjacency)
        return normalized(adjacency, self.normalize)

    def convolution(self, place: Place) -> Layer:
        return GraphConvolution(self.linear(place.inputs, place.outputs))


class GraphConvolution(Layer):
    aggregates_first = True

    def __init__(self, linear: Linear) -> None:
        super().__init__()
        self.linear = linear

    def forward(self, x: Features, blocks: Sequence[Block]) -> Tensor:
        return propagate(blocks[0].edges, x, self.linear.weight, self.linear.bias)
