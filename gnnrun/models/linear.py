"""The dense layer that every family is made of."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from gnnrun.models.base import Layer
from gnnrun.ops.features import Features, affine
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
        if isinstance(x, Tensor):
            return affine(narrow(x, blocks), self.weight, self.bias)
        return narrow(affine(x, self.weight, self.bias), blocks)


def narrow(x: Tensor, blocks: Sequence[Block]) -> Tensor:
    for block in blocks:
        x = block.targets(x)
    return x
