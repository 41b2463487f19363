"""The dense layer that every family is made of."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from gnnrun.models.base import Layer
from gnnrun.models.products import transform_targets
from gnnrun.ops.features import Features
from gnnrun.sampling.blocks import Block


def uniform(bound: float, *shape: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))


def glorot_bound(inputs: int, outputs: int) -> float:
    return (6 / (inputs + outputs)) ** 0.5


class Linear(Layer):
    """The weight is [inputs, outputs], so that a sparse input reads whole rows of it."""

    hops = 0

    def __init__(self, inputs: int, outputs: int, bias: bool = True, init: str = "torch") -> None:
        super().__init__()
        glorot = init == "glorot"
        bound = glorot_bound(inputs, outputs) if glorot else inputs**-0.5
        self.weight = uniform(bound, inputs, outputs)
        self.bias = uniform(0 if glorot else bound, outputs) if bias else None

    def forward(self, x: Features, blocks: Sequence[Block] = ()) -> Tensor:
        """Transform the rows that are the targets of `blocks`, or all if there are none."""
        return transform_targets(x, blocks, self.weight, self.bias)

    def before_bias(self, x: Features, blocks: Sequence[Block]) -> tuple[Tensor, Tensor | None]:
        return transform_targets(x, blocks, self.weight), self.bias
