"""GATv2, whose attention depends on both ends of an edge. Brody et al. 2022, arXiv:2105.14491."""

from collections.abc import Sequence

from scipy import sparse
from torch import Tensor

from gnnrun.config.models import Gatv2Settings
from gnnrun.data.adjacency import with_self_loops
from gnnrun.models.base import Layer
from gnnrun.models.gat import SLOPE, MultiHeadAttention
from gnnrun.models.linear import glorot_bound, uniform
from gnnrun.models.skeleton import Place, Skeleton
from gnnrun.ops.attention import leaky_edge_dot
from gnnrun.ops.features import Features
from gnnrun.sampling.blocks import Block


class Options(Gatv2Settings, Skeleton):
    def matrix(self, adjacency: sparse.csr_array) -> sparse.csr_array:
        return with_self_loops(adjacency) if self.self_loops else adjacency

    def convolution(self, place: Place) -> Layer:
        return DynamicAttention(self, place)


class DynamicAttention(MultiHeadAttention):
    """PyG's GATv2Conv."""

    def __init__(self, options: Options, place: Place) -> None:
        super().__init__(options, place)
        width = self.heads * self.channels
        self.as_source = options.linear(place.inputs, width)
        self.as_target = None if options.share_weights else options.linear(place.inputs, width)
        self.scorer = uniform(glorot_bound(self.heads, self.channels), self.heads, self.channels)
        self.bias = uniform(0, place.outputs) if options.bias else None

    def before_bias(self, x: Features, blocks: Sequence[Block]) -> tuple[Tensor, Tensor | None]:
        block = blocks[0]
        sources = self.as_source(x).view(-1, self.heads, self.channels)
        if self.as_target is None:
            targets = block.targets(sources)
        else:
            targets = self.as_target(x, blocks).view(-1, self.heads, self.channels)
        scores = leaky_edge_dot(block.edges.pattern, targets, sources, self.scorer, SLOPE)
        return self.combine(block, scores, sources), self.bias
