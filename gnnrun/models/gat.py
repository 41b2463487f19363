"""Graph attention network. Veličković et al. 2018, arXiv:1710.10903."""

from collections.abc import Sequence

import torch
from scipy import sparse
from torch import Tensor

from gnnrun.config.models import GatSettings, NeighbourAttentionSettings
from gnnrun.data.adjacency import with_self_loops
from gnnrun.models.base import BiasedLayer, Layer
from gnnrun.models.linear import glorot_bound, uniform
from gnnrun.models.skeleton import Place, Skeleton, Stage
from gnnrun.ops.attention import edge_softmax, leaky_edge_sum, weighted_sum
from gnnrun.ops.dropout import dropout
from gnnrun.ops.features import Features, affine, densify
from gnnrun.ops.sparse import Sparse
from gnnrun.sampling.blocks import Block

SLOPE = 0.2  # Of the leaky ReLU in the scores.


class Options(GatSettings, Skeleton):
    def matrix(self, adjacency: sparse.csr_array) -> sparse.csr_array:
        return with_self_loops(adjacency) if self.self_loops else adjacency

    def convolution(self, place: Place) -> Layer:
        return OriginalAttention(self, place) if self.original else GraphAttention(self, place)

    def stack(self, features: int, classes: int) -> list[Stage]:
        stages = super().stack(features, classes)
        if self.original:  # Each attention layer then drops its own input, head by head.
            attending = stages[1:] if self.pre_linear else stages
            attending[0].input_dropout = 0
            for stage in attending[: self.layers - 1]:
                stage.dropout = 0
        return stages


class MultiHeadAttention(BiasedLayer):
    """Heads that are concatenated in a hidden layer, and averaged in one that gives logits."""

    def __init__(self, options: NeighbourAttentionSettings, place: Place) -> None:
        super().__init__()
        self.average = place.gives_logits
        self.attention_dropout = options.attention_dropout
        self.heads = options.output_heads if self.average else options.heads
        self.channels = place.outputs if self.average else place.outputs // self.heads

    def combine(self, block: Block, scores: Tensor, values: Tensor) -> Tensor:
        """The sources' [sources, heads, channels] `values`, weighed by [edges, heads] `scores`."""
        pattern = block.edges.pattern
        weights = dropout(edge_softmax(pattern, scores), self.in_training(self.attention_dropout))
        out = weighted_sum(pattern, weights, values)
        return out.mean(dim=1) if self.average and self.heads > 1 else out.flatten(1)


class GraphAttention(MultiHeadAttention):
    """PyG's GATConv."""

    def __init__(self, options: Options, place: Place) -> None:
        super().__init__(options, place)
        self.linear = options.linear(place.inputs, self.heads * self.channels, bias=False)
        # For each head, one vector that scores sources and one that scores targets.
        self.scorer = uniform(glorot_bound(self.heads, self.channels), 2, self.heads, self.channels)
        self.bias = uniform(0, place.outputs) if options.bias else None

    def before_bias(self, x: Features, blocks: Sequence[Block]) -> tuple[Tensor, Tensor | None]:
        values = self.linear(x).view(-1, self.heads, self.channels)
        return self.attend(blocks[0], *self.score(values), values), self.bias

    def score(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """Each node's [nodes, heads] score as a source and as a target."""
        # One product with a block-diagonal matrix is far faster than many short sums.
        identity = torch.eye(self.heads, dtype=self.scorer.dtype, device=values.device)
        blocks = (self.scorer[..., None] * identity[:, None]).flatten(1, 2)
        as_source, as_target = affine(values.flatten(1), torch.cat([*blocks], dim=1)).chunk(2, 1)
        return as_source, as_target

    def attend(self, block: Block, as_source: Tensor, as_target: Tensor, values: Tensor) -> Tensor:
        scores = leaky_edge_sum(block.edges.pattern, block.targets(as_target), as_source, SLOPE)
        return self.combine(block, scores, values)


class OriginalAttention(GraphAttention):
    """The authors' layer: each head has its own input mask, Glorot bounds and scorer biases, and
    the projected features are dropped too, after they are scored."""

    def __init__(self, options: Options, place: Place) -> None:
        super().__init__(options, place)
        self.input_dropout = options.input_dropout if place.first else options.dropout
        self.value_dropout = options.dropout
        if options.init == "glorot":
            bound = glorot_bound(place.inputs, self.channels)
            self.linear.weight = uniform(bound, *self.linear.weight.shape)
        self.scorer = uniform(glorot_bound(self.channels, 1), *self.scorer.shape)
        self.scorer_bias = uniform(0, 2 * self.heads) if options.bias else None

    def before_bias(self, x: Features, blocks: Sequence[Block]) -> tuple[Tensor, Tensor | None]:
        weight = self.linear.weight.view(-1, self.heads, self.channels)
        if not self.training:
            values = self.linear(x).view(-1, self.heads, self.channels)
        elif isinstance(x, Sparse):
            per_head = dropout(x.values[:, None].expand(-1, self.heads), self.input_dropout)
            values = weighted_sum(x.pattern, per_head, weight)
        else:
            per_head = dropout(densify(x).expand(self.heads, -1, -1), self.input_dropout)
            values = (per_head @ weight.transpose(0, 1)).transpose(0, 1).contiguous()
        as_source, as_target = self.score(values)
        if self.scorer_bias is not None:
            as_target = as_target + self.scorer_bias.view(2, -1).sum(dim=0)
        values = dropout(values, self.in_training(self.value_dropout))
        return self.attend(blocks[0], as_source, as_target, values), self.bias
