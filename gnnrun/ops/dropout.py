"""Dropout from cheap random bits, alone or in one pass with batch norm and ReLU."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.ops.features import Features, densify
from gnnrun.ops.sparse import Sparse
from gnnrun.ops.threads import over_rows, suits_kernels

KERNEL_FROM = 160_000  # Elements. Below this, a whole run saves less than loading Numba costs.


def dropout(x: Tensor, rate: float) -> Tensor:
    if rate == 0:
        return x
    if not suits_kernels(x):
        return F.dropout(x, rate)
    size, kept = x.numel(), 1 / (1 - rate)
    if size < KERNEL_FROM:
        bits = torch.empty((size + 1) // 2, dtype=torch.int64).random_(-(2**63), None)
        keep = bits.numpy().view(np.uint32)[:size] >= _threshold(rate)
        mask = torch.from_numpy(keep * np.float32(kept))
    else:
        from gnnrun.ops import kernels

        mask = torch.empty(size)
        over_rows(kernels.fill_mask, -(-size // 1024), size, _key(), _threshold(rate), kept, mask)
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
        if norm is None and rate > 0:
            return _ReluDropout.apply(x, rate)
        if norm is not None and norm.training:
            return _NormReluDropout.apply(x, norm.weight, norm.bias, norm, rate)
        if norm is not None and not torch.is_grad_enabled():
            assert norm.running_mean is not None and norm.running_var is not None
            scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
            return _forward(x, scale, norm.bias - norm.running_mean * scale, rate)
    return dropout(torch.relu(x if norm is None else batch_norm(x, norm)), rate)


def _threshold(rate: float) -> int:
    """32 random bits fall below this with probability `rate`."""
    return min(round(rate * 2**32), 2**32 - 1)


def _key() -> int:
    return int(torch.randint(2**62, ()))


def _forward(x: Tensor, scale: Tensor, shift: Tensor, rate: float) -> Tensor:
    from gnnrun.ops import kernels

    out, key = x.new_empty(x.shape), _key() if rate else 0
    scale, shift = (scale / (1 - rate)).float(), (shift / (1 - rate)).float()
    over_rows(kernels.relu_dropout, len(x), x.numel(), x, scale, shift, key, _threshold(rate), out)
    return out


def _backward(grad: Tensor, x: Tensor, y: Tensor, *coefficients: Tensor) -> Tensor:
    from gnnrun.ops import kernels

    out, (a, b, c) = x.new_empty(x.shape), (each.float() for each in coefficients)
    over_rows(kernels.relu_dropout_backward, len(x), x.numel(), grad, x, y, a, b, c, out)
    return out


class _ReluDropout(torch.autograd.Function):
    """No mask is stored: the gradient passes exactly where the output is positive."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, rate: float) -> Tensor:
        y = _forward(x, torch.ones(x.shape[1]), torch.zeros(x.shape[1]), rate)
        ctx.rate = rate
        ctx.save_for_backward(y)
        return y

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        (y,) = ctx.saved_tensors
        zero = torch.zeros(y.shape[1])
        return _backward(grad, y, y, zero + 1 / (1 - ctx.rate), zero, zero), None


class _NormReluDropout(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, norm: Any, rate: float
    ) -> Tensor:
        from gnnrun.ops import kernels

        rows = len(x)
        sums = sum(over_rows(kernels.column_moments, rows, x.numel(), x))
        mean, mean_square = torch.from_numpy(sums / rows)
        variance = (mean_square - mean**2).clamp(min=0)
        norm.running_mean.lerp_(mean.float(), norm.momentum)
        norm.running_var.lerp_((variance * rows / (rows - 1)).float(), norm.momentum)
        inverse_std = (variance + norm.eps).rsqrt()
        scale = weight * inverse_std
        y = _forward(x, scale, bias - mean * scale, rate)
        ctx.rate = rate
        ctx.save_for_backward(x, y, mean, inverse_std, scale)
        return y

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        from gnnrun.ops import kernels

        x, y, mean, inverse_std, scale = ctx.saved_tensors
        rows, kept = len(x), 1 / (1 - ctx.rate)
        sums = sum(over_rows(kernels.gradient_moments, rows, x.numel(), grad, x, y))
        grad_bias, weighted = torch.from_numpy(sums * kept)
        grad_weight = (weighted - mean * grad_bias) * inverse_std
        # Batch norm's gradient is affine in the incoming gradient and in x, column by column.
        slope = -scale * inverse_std * grad_weight / rows
        intercept = -scale * grad_bias / rows - slope * mean
        grad_x = _backward(grad, x, y, scale * kept, slope, intercept)
        return grad_x, grad_weight.float(), grad_bias.float(), None, None
