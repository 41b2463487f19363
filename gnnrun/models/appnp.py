"""Predict, then propagate by personalised PageRank. Gasteiger et al. 2019, arXiv:1810.05997."""

from collections.abc import Sequence

from torch import Tensor

from gnnrun.config.models import AppnpSettings
from gnnrun.models.base import Layer
from gnnrun.models.decoupled import Decoupled
from gnnrun.models.linear import Linear
from gnnrun.ops.features import Features
from gnnrun.sampling.blocks import Block


class Options(AppnpSettings, Decoupled):
    def propagation(self, linear: Linear) -> Layer:
        return PageRank(linear, self.steps, self.alpha)


class PageRank(Layer):
    def __init__(self, linear: Linear, steps: int, alpha: float) -> None:
        super().__init__()
        self.linear = linear
        self.hops = steps
        self.alpha = alpha

    def forward(self, x: Features, blocks: Sequence[Block]) -> Tensor:
        out = start = self.linear(x)
        for block in blocks:
            out = block.edges @ out
            start = block.targets(start)
            out = out.lerp(start.to(out.dtype), self.alpha)
        return out
