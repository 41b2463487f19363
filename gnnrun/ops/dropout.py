"""Dropout from cheap random bits."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.ops.features import Features, densify
from gnnrun.ops.random_bits import drop_threshold
from gnnrun.ops.sparse import Sparse
from gnnrun.ops.threads import suits_kernels

KERNEL_FROM = 160_000  # Elements. Below this, a whole run saves less than loading Numba costs.


def dropout(x: Tensor, rate: float) -> Tensor:
    if rate == 0:
        return x
    if not suits_kernels(x):
        return F.dropout(x, rate)
    size = x.numel()
    if size < KERNEL_FROM:
        bits = torch.empty((size + 1) // 2, dtype=torch.int64).random_(-(2**63), None)
        keep = bits.numpy().view(np.uint32)[:size] >= drop_threshold(rate)
        mask = torch.from_numpy(keep * np.float32(1 / (1 - rate)))
    else:
        from gnnrun.ops.fused_activation import dropout_mask

        mask = dropout_mask(size, rate)
    return x * mask.view(x.shape)


def drop_features(x: Features, rate: float) -> Features:
    """A sparse matrix stays sparse: dropping its zeros would change nothing."""
    if rate == 0:
        return x
    if isinstance(x, Sparse):
        return Sparse(x.pattern, dropout(x.values, rate))
    return dropout(densify(x), rate)
