"""Sums over edges and nodes stay in float32 under `trainer.precision=bf16`."""

import torch
from torch import Tensor


def widened(x: Tensor) -> Tensor:
    """A running sum in bfloat16 stops growing at 256 times its terms.

    Widen before gathering rows too, because a gather's backward pass is such a sum.
    """
    return x.float() if x.dtype == torch.bfloat16 else x
