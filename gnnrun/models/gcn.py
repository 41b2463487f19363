"""Graph convolutional network. Kipf & Welling 2017, arXiv:1609.02907."""

from collections.abc import Sequence

from scipy import sparse
from torch import Tensor

from gnnrun.config.models import GcnSettings
from gnnrun.data.adjacency import identity_like, normalized, with_self_loops
from gnnrun.models.base import BiasedLayer, Layer
from gnnrun.models.linear import Linear
from gnnrun.models.products import neighbours_and_self
from gnnrun.models.skeleton import Place, Skeleton
from gnnrun.ops.features import Features, propagate
from gnnrun.sampling.blocks import Block


class Options(GcnSettings, Skeleton):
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


class GraphConvolution(BiasedLayer):
    aggregates_first = True

    def __init__(self, linear: Linear) -> None:
        super().__init__()
        self.linear = linear

    def before_bias(self, x: Features, blocks: Sequence[Block]) -> tuple[Tensor, Tensor | None]:
        return propagate(blocks[0].edges, x, self.linear.weight), self.linear.bias

    def with_residual(
        self, x: Features, blocks: Sequence[Block], weight: Tensor
    ) -> tuple[Tensor, Tensor | None]:
        return neighbours_and_self(blocks[0], x, self.linear.weight, weight), self.linear.bias
