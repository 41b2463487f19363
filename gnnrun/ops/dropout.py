"""Dropout from cheap random bits, alone or in one pass with batch norm and ReLU."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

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
        from gnnrun.ops.fused_dropout import dropout_mask

        mask = dropout_mask(size, rate)
    return x * mask.view(x.shape)


def drop_features(x: Features, rate: float) -> Features:
    """A sparse matrix stays sparse: dropping its zeros would change nothing."""
    if rate == 0:
        return x
    if isinstance(x, Sparse):
        return Sparse(x.pattern, dropout(x.values, rate))
    return dropout(densify(x), rate)


def batch_norm(x: Tensor, norm: nn.BatchNorm1d) -> Tensor:
    """Like `norm(x)`, but a single row, which has no variance, uses the running statistics."""
    statistics = (norm.running_mean, norm.running_var)
    assert norm.momentum is not None
    training = norm.training and len(x) > 1
    return F.batch_norm(x, *statistics, norm.weight, norm.bias, training, norm.momentum, norm.eps)


def relu_dropout(x: Tensor, rate: float, norm: nn.BatchNorm1d | None = None) -> Tensor:
    """`dropout(relu(norm(x)), rate)`, reading and writing a large tensor once."""
    if x.numel() >= KERNEL_FROM and suits_kernels(x) and len(x) > 1:
        from gnnrun.ops import fused_dropout as fused

        if norm is None and rate > 0:
            return fused.ReluDropout.apply(x, rate)
        if norm is not None and norm.training:
            return fused.NormReluDropout.apply(x, norm.weight, norm.bias, norm, rate)
        if norm is not None and not torch.is_grad_enabled():
            assert norm.running_mean is not None and norm.running_var is not None
            scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
            return fused.scaled_relu_dropout(x, scale, norm.bias - norm.running_mean * scale, rate)
    return dropout(torch.relu(x if norm is None else batch_norm(x, norm)), rate)
