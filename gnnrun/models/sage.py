"""GraphSAGE. Hamilton et al. 2017, arXiv:1706.02216, in the form of PyG's SAGEConv."""

from collections.abc import Sequence

from scipy import sparse
from torch import Tensor

from gnnrun.config.models import SageSettings
from gnnrun.data.adjacency import normalized, with_self_loops
from gnnrun.models.base import BiasedLayer, Layer
from gnnrun.models.products import neighbours_and_self, transform_targets
from gnnrun.models.skeleton import Place, Skeleton
from gnnrun.ops.features import Features, affine, densify
from gnnrun.sampling.blocks import Block


class Options(SageSettings, Skeleton):
    def matrix(self, adjacency: sparse.csr_array) -> sparse.csr_array:
        return normalized(with_self_loops(adjacency) if self.self_loops else adjacency, "row")

    def convolution(self, place: Place) -> Layer:
        return SageConvolution(self, place)


class SageConvolution(BiasedLayer):
    aggregates_first = True

    def __init__(self, options: Options, place: Place) -> None:
        super().__init__()
        self.aggregation = options.aggregation
        self.neighbours = options.linear(place.inputs, place.outputs, bias=False)
        self.root = options.linear(place.inputs, place.outputs)

    def before_bias(self, x: Features, blocks: Sequence[Block]) -> tuple[Tensor, Tensor | None]:
        return self._convolve(x, blocks, self.root.weight), self.root.bias

    def with_residual(
        self, x: Features, blocks: Sequence[Block], weight: Tensor
    ) -> tuple[Tensor, Tensor | None]:
        # The root and the residual transform the same rows, so their weights add up.
        return self._convolve(x, blocks, self.root.weight + weight), self.root.bias

    def _convolve(self, x: Features, blocks: Sequence[Block], own_weight: Tensor) -> Tensor:
        if self.aggregation == "mean":
            return neighbours_and_self(blocks[0], x, self.neighbours.weight, own_weight)
        largest = blocks[0].edges.row_max(densify(x))
        return affine(largest, self.neighbours.weight, transform_targets(x, blocks, own_weight))
