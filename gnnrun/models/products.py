"""The products that layers make of their input, their weights and their blocks."""

from collections.abc import Sequence

import torch
from torch import Tensor

from gnnrun.ops.features import Features, affine, aggregating_first_is_cheaper, plus_bias
from gnnrun.sampling.blocks import Block


def narrow(x: Tensor, blocks: Sequence[Block]) -> Tensor:
    """The rows of `x` that are the targets of the last block."""
    for block in blocks:
        x = block.targets(x)
    return x


def transform_targets(
    x: Features, blocks: Sequence[Block], weight: Tensor, offset: Tensor | None = None
) -> Tensor:
    """`x @ weight + offset` for the targets of `blocks`, or for all rows if there are none."""
    if isinstance(x, Tensor):
        return affine(narrow(x, blocks), weight, offset)
    return plus_bias(narrow(affine(x, weight), blocks), offset)


def neighbours_and_self(block: Block, x: Features, of_neighbours: Tensor, own: Tensor) -> Tensor:
    """`edges @ x @ of_neighbours + targets(x) @ own`, as one dense and one sparse product.

    A row of width 2w is also two rows of width w. So the sparse product can lay the two inputs
    side by side, or add up the two outputs, and nothing is concatenated, gathered or added.
    """
    inputs, outputs = own.shape
    if aggregating_first_is_cheaper(block.edges, x, inputs, outputs, weights=2):
        assert isinstance(x, Tensor)
        pairs = (block.gathering_pairs @ x).view(-1, 2 * inputs)
        return affine(pairs, torch.cat([of_neighbours, own]))
    pairs = affine(x, torch.cat([of_neighbours, own], dim=1))
    return block.summing_pairs @ pairs.view(-1, outputs)
