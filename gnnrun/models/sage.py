"""GraphSAGE. Hamilton et al. 2017, arXiv:1706.02216, in the form of PyG's SAGEConv."""

from collections.abc import Sequence

from scipy import sparse
from torch import Tensor

from gnnrun.config.models import SageSettings
from gnnrun.data.adjacency import normalized, with_self_loops
from gnnrun.models.base import Layer
from gnnrun.models.skeleton import Place, Skeleton
from gnnrun.ops.features import Features, affine, densify, propagate
from gnnrun.sampling.blocks import Block


class Options(SageSettings, Skeleton):
    def matrix(self, adjacency: sparse.csr_array) -> sparse.csr_array:
        return normalized(with_self_loops(adjacency) if self.self_loops else adjacency, "row")

    def convolution(self, place: Place) -> Layer:
        return SageConvolution(self, place)


class SageConvolution(Layer):
    aggregates_first = True

    def __init__(self, options: Options, place: Place) -> None:
        super().__init__()
        self.aggregation = options.aggregation
        self.neighbours = options.linear(place.inputs, place.outputs, bias=False)
        self.root = options.linear(place.inputs, place.outputs)

    def forward(self, x: Features, blocks: Sequence[Block]) -> Tensor:
        edges, own = blocks[0].edges, self.root(x, blocks)
        if self.aggregation == "max":
            return affine(edges.row_max(densify(x)), self.neighbours.weight, own)
        return propagate(edges, x, self.neighbours.weight, own)
