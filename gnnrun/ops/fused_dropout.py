"""`dropout.py` on the CPU kernels: batch norm, ReLU and dropout in one pass over a tensor."""

import math
from typing import Any

import torch
from torch import Tensor

from gnnrun.ops import kernels
from gnnrun.ops.random_bits import drop_threshold
from gnnrun.ops.threads import over_rows


def _key() -> int:
    return int(torch.randint(2**62, ()))


def dropout_mask(size: int, rate: float) -> Tensor:
    mask, rows, kept = torch.empty(size), math.ceil(size / 1024), 1 / (1 - rate)
    over_rows(kernels.fill_mask, rows, size, _key(), drop_threshold(rate), kept, mask)
    return mask


def scaled_relu_dropout(x: Tensor, scale: Tensor, shift: Tensor, rate: float) -> Tensor:
    """`dropout(relu(x * scale + shift), rate)`, outside autograd."""
    out, key = x.new_empty(x.shape), _key() if rate else 0
    scale, shift = (scale / (1 - rate)).float(), (shift / (1 - rate)).float()
    threshold = drop_threshold(rate)
    over_rows(kernels.relu_dropout, len(x), x.numel(), x, scale, shift, key, threshold, out)
    return out


def _backward(grad: Tensor, x: Tensor, y: Tensor, *coefficients: Tensor) -> Tensor:
    out, (a, b, c) = x.new_empty(x.shape), (each.float() for each in coefficients)
    over_rows(kernels.relu_dropout_backward, len(x), x.numel(), grad, x, y, a, b, c, out)
    return out


class ReluDropout(torch.autograd.Function):
    """No mask is stored: the gradient passes exactly where the output is positive."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, rate: float) -> Tensor:
        y = scaled_relu_dropout(x, torch.ones(x.shape[1]), torch.zeros(x.shape[1]), rate)
        ctx.rate = rate
        ctx.save_for_backward(y)
        return y

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        (y,) = ctx.saved_tensors
        zero = torch.zeros(y.shape[1])
        return _backward(grad, y, y, zero + 1 / (1 - ctx.rate), zero, zero), None


class NormReluDropout(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, norm: Any, rate: float
    ) -> Tensor:
        rows = len(x)
        sums = sum(over_rows(kernels.column_moments, rows, x.numel(), x))
        mean, mean_square = torch.from_numpy(sums / rows)
        variance = (mean_square - mean**2).clamp(min=0)
        norm.running_mean.lerp_(mean.float(), norm.momentum)
        norm.running_var.lerp_((variance * rows / (rows - 1)).float(), norm.momentum)
        inverse_std = (variance + norm.eps).rsqrt()
        scale = weight * inverse_std
        y = scaled_relu_dropout(x, scale, bias - mean * scale, rate)
        ctx.rate = rate
        ctx.save_for_backward(x, y, mean, inverse_std, scale)
        return y

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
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
