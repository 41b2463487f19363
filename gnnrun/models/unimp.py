"""UniMP: a graph transformer that also reads known labels. Shi et al. 2020, arXiv:2009.03509."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor, nn

from gnnrun.config.models import UnimpSettings
from gnnrun.data.adjacency import with_self_loops
from gnnrun.models.base import Layer, Model
from gnnrun.models.skeleton import Place, Skeleton
from gnnrun.ops.attention import edge_dot, edge_softmax, weighted_sum
from gnnrun.ops.dropout import dropout
from gnnrun.ops.features import Embedded, Features, affine, densify
from gnnrun.ops.sparse import Sparse
from gnnrun.sampling.blocks import Block


class Options(UnimpSettings, Skeleton):
    def matrix(self, adjacency: sparse.csr_array) -> sparse.csr_array:
        return with_self_loops(adjacency) if self.original else adjacency

    def convolution(self, place: Place) -> Layer:
        return GraphTransformer(self, place)

    def build(self, features: int, classes: int) -> Model:
        return UniMP(self, features, classes)


class UniMP(Model):
    def __init__(self, options: Options, features: int, classes: int) -> None:
        super().__init__(options.stack(features, classes))
        self.label_rate, self.normalize_input = options.label_rate, options.original
        self.label_embedding = nn.Parameter(torch.randn(classes, features))

    def encode(self, x: Features, labels: Tensor | None) -> Features:
        assert labels is not None
        table, codes = F.pad(self.label_embedding, (0, 0, 1, 0)), labels + 1  # Hidden adds zeros.
        if isinstance(x, Sparse) and not self.normalize_input:
            return Embedded(x, table, codes)
        x = densify(x) + table.index_select(0, codes)
        return F.layer_norm(x, x.shape[1:]) if self.normalize_input else x


class GraphTransformer(Layer):
    """PyG's TransformerConv with `beta=True`."""

    def __init__(self, options: Options, place: Place) -> None:
        super().__init__()
        self.heads, self.average = options.heads, place.gives_logits
        self.attention_dropout = options.attention_dropout
        width = place.outputs * self.heads if self.average else place.outputs
        self.query, self.key, self.value = (options.linear(place.inputs, width) for _ in range(3))
        self.skip = options.linear(place.inputs, place.outputs)
        gated = place.last or not options.original
        self.gate = options.linear(3 * place.outputs, 1, bias=options.original) if gated else None

    def forward(self, x: Features, blocks: Sequence[Block]) -> Tensor:
        pattern, by_head = blocks[0].edges.pattern, (self.heads, -1)
        queries = self.query(x, blocks).unflatten(1, by_head)
        keys, values = self.key(x).unflatten(1, by_head), self.value(x).unflatten(1, by_head)
        weights = edge_softmax(pattern, edge_dot(pattern, queries, keys) * keys.shape[2] ** -0.5)
        weights = dropout(weights, self.in_training(self.attention_dropout))
        out = weighted_sum(pattern, weights, values)
        out, skip = out.mean(dim=1) if self.average else out.flatten(1), self.skip(x, blocks)
        if self.gate is None:
            return out + skip
        # The gate reads [out, skip, out - skip]; folding its weights avoids building that.
        of_out, of_skip, of_difference = self.gate.weight.chunk(3)
        from_skip = affine(skip, of_skip - of_difference, self.gate.bias)
        opening = affine(out, of_out + of_difference, from_skip)
        return torch.addcmul(out, opening.sigmoid(), skip - out)
