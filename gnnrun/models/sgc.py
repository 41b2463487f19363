"""Simple graph convolution. Wu et al. 2019, arXiv:1902.07153."""

from collections.abc import Sequence

from torch import Tensor

from gnnrun.models.base import Layer
from gnnrun.models.decoupled import Decoupled
from gnnrun.models.linear import Linear
from gnnrun.ops.features import Features, affine, plus_bias
from gnnrun.ops.sparse import Constant
from gnnrun.sampling.blocks import Block


class Options(Decoupled):
    def propagation(self, linear: Linear) -> Layer:
        return SimpleConvolution(linear, self.steps)


class SimpleConvolution(Layer):
    def __init__(self, linear: Linear, steps: int) -> None:
        super().__init__()
        self.linear = linear
        self.hops = steps

    def forward(self, x: Features, blocks: Sequence[Block]) -> Tensor:
        # Constant features are propagated once and kept; others are narrower once transformed.
        constant = isinstance(x, Constant)
        out = x if isinstance(x, Constant) else affine(x, self.linear.weight)
        for block in blocks:
            out = block.edges @ out
        if constant:
            return self.linear(out)
        return plus_bias(out, self.linear.bias)
