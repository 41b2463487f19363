"""GCNII: initial residual and identity mapping. Chen et al. 2020, arXiv:2007.02133."""

import math
from collections.abc import Sequence

import torch
from scipy import sparse
from torch import Tensor, nn

from gnnrun.config.models import GcniiSettings
from gnnrun.data.adjacency import renormalized
from gnnrun.models.base import Family, Layer, Model
from gnnrun.models.linear import Linear, uniform
from gnnrun.models.skeleton import Stage
from gnnrun.ops.activation import relu_dropout
from gnnrun.ops.dropout import dropout
from gnnrun.ops.features import Features, affine, densify
from gnnrun.sampling.blocks import Block


class Options(GcniiSettings, Family):
    def matrix(self, adjacency: sparse.csr_array) -> sparse.csr_array:
        return renormalized(adjacency)

    def build(self, features: int, classes: int) -> Model:
        first = Stage(Linear(features, self.hidden), self.input_dropout, "relu")
        return Model([first, DeepConvolution(self), Linear(self.hidden, classes)])


class DeepConvolution(Layer):
    """All the graph layers, as one `Layer` because they share the initial representation."""

    def __init__(self, options: Options) -> None:
        super().__init__()
        self.options = options
        self.hops = options.layers
        width = options.hidden
        self.weights = nn.ParameterList(
            uniform(width**-0.5, width, width) for _ in range(self.hops)
        )

    def forward(self, x: Features, blocks: Sequence[Block]) -> Tensor:
        options = self.options
        initial = densify(x)
        rate = self.in_training(options.dropout)
        identity = torch.eye(options.hidden, dtype=self.weights[0].dtype, device=initial.device)
        # (1-α)Âh + αh₀ = (1-α)(Âh + α/(1-α) h₀), and the outer factor goes into the small matrix.
        out = dropout(initial, rate)
        initial = initial * (options.alpha / (1 - options.alpha))
        for depth, (weight, block) in enumerate(zip(self.weights, blocks, strict=True), start=1):
            initial = block.targets(initial)
            mapping = identity.lerp(weight, math.log(options.theta / depth + 1))
            mixed = (block.edges @ out).add_(initial)
            out = relu_dropout(affine(mixed, mapping * (1 - options.alpha)), rate)
        return out
