"""`activation.py` and large dropout masks on the CPU kernels.

No mask is stored. The random bits follow from a key and an element's position, so the backward
pass makes them again.
"""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gnnrun.ops.kernels import activation as kernels
from gnnrun.ops.random_bits import drop_threshold
from gnnrun.ops.threads import as_array, over_rows

NO_DROPOUT = kernels.Dropout(key=0, threshold=0, kept=1.0)


def dropout_mask(size: int, rate: float) -> Tensor:
    mask = torch.empty(size)
    over_rows(kernels.fill_mask, math.ceil(size / kernels.MASK_ROW), size, _draw(rate), mask)
    return mask


def relu_dropout(
    x: Tensor, rate: float, norm: nn.BatchNorm1d | nn.LayerNorm | None, bias: Tensor | None
) -> Tensor:
    drop = _draw(rate)
    bias = x.new_zeros(x.shape[1]) if bias is None else bias
    if norm is None:
        return ReluDropout.apply(x, bias, drop)
    if isinstance(norm, nn.LayerNorm):
        return LayerNormReluDropout.apply(x, bias, norm.weight, norm.bias, norm.eps, drop)
    if norm.training:
        return BatchNormReluDropout.apply(x, bias, norm.weight, norm.bias, norm, drop)
    assert norm.running_mean is not None and norm.running_var is not None
    scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
    shift = norm.bias + (bias - norm.running_mean) * scale
    return _scaled_relu_dropout(x, scale, shift, drop)


def _draw(rate: float) -> kernels.Dropout:
    if rate == 0:
        return NO_DROPOUT
    return kernels.Dropout(int(torch.randint(2**62, ())), drop_threshold(rate), 1 / (1 - rate))


def _run(kernel: Callable[..., Any], x: Tensor, *arguments: Any) -> list[Any]:
    return over_rows(kernel, x.shape[0], x.numel(), x, *arguments)


def _column_sums(kernel: Callable[..., Any], x: Tensor, *arguments: Any) -> np.ndarray:
    """The total of what each thread returns."""
    return reduce(np.add, _run(kernel, x, *arguments))


def _scaled_relu_dropout(x: Tensor, scale: Any, shift: Any, drop: kernels.Dropout) -> Tensor:
    """`dropout(relu(x * scale + shift))`, outside autograd."""
    out = x.new_empty(x.shape)
    _run(kernels.relu_dropout, x, scale, shift, drop, out)
    return out


def _as_tensor(array: np.ndarray) -> Tensor:
    return torch.from_numpy(array.astype(np.float32))


class ReluDropout(torch.autograd.Function):
    """The gradient passes exactly where the output is positive, so the input is not kept."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, bias: Tensor, drop: kernels.Dropout) -> Tensor:
        y = _scaled_relu_dropout(x, torch.ones_like(bias), bias, drop)
        ctx.kept = drop.kept
        ctx.save_for_backward(y)
        return y

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
        (y,) = ctx.saved_tensors
        grad_x = y.new_empty(y.shape)
        grad_bias = _column_sums(kernels.relu_dropout_backward, y, grad, ctx.kept, grad_x)
        return grad_x, _as_tensor(grad_bias), None


class BatchNormReluDropout(torch.autograd.Function):
    """`bias` is added before the norm, and `gamma` and `beta` are the norm's own parameters."""

    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        bias: Tensor,
        gamma: Tensor,
        beta: Tensor,
        norm: Any,
        drop: kernels.Dropout,
    ) -> Tensor:
        rows = x.shape[0]
        total, squares = _column_sums(kernels.column_moments, x)
        mean = total / rows
        variance = np.maximum(squares / rows - mean**2, 0)
        norm.running_mean.lerp_(_as_tensor(mean + as_array(bias)), norm.momentum)
        norm.running_var.lerp_(_as_tensor(variance * rows / (rows - 1)), norm.momentum)

        # Subtracting the batch's mean cancels the bias.
        inverse_std = (variance + norm.eps) ** -0.5
        scale = (as_array(gamma) * inverse_std).astype(np.float32)
        shift = (as_array(beta) - mean * scale).astype(np.float32)
        ctx.columns = mean, inverse_std, scale, shift
        ctx.drop = drop
        ctx.save_for_backward(x)
        return _scaled_relu_dropout(x, scale, shift, drop)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (x,) = ctx.saved_tensors
        mean, inverse_std, scale, shift = ctx.columns
        rows = x.shape[0]
        gate = (grad.contiguous(), scale, shift, ctx.drop)
        grad_beta, centred = _column_sums(kernels.gradient_moments, x, *gate, _as_tensor(mean))
        grad_gamma = centred * inverse_std

        # Batch norm's gradient is affine in the incoming gradient and in x, column by column.
        slope = -scale * inverse_std * grad_gamma / rows
        intercept = -scale * grad_beta / rows - slope * mean
        grad_x = x.new_empty(x.shape)
        _run(
            kernels.batch_norm_backward, x, *gate, _as_tensor(slope), _as_tensor(intercept), grad_x
        )
        grad_bias = x.new_zeros(x.shape[1])
        return grad_x, grad_bias, _as_tensor(grad_gamma), _as_tensor(grad_beta), None, None


class LayerNormReluDropout(torch.autograd.Function):
    """`bias` is added before the norm, and `gamma` and `beta` are the norm's own parameters."""

    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        bias: Tensor,
        gamma: Tensor,
        beta: Tensor,
        eps: float,
        drop: kernels.Dropout,
    ) -> Tensor:
        y = x.new_empty(x.shape)
        statistics = x.new_empty(x.shape[0], 2)  # Each row's mean and inverse standard deviation.
        _run(kernels.layer_norm_relu_dropout, x, bias, gamma, beta, eps, drop, statistics, y)
        ctx.drop = drop
        ctx.save_for_backward(x, bias, gamma, beta, statistics)
        return y

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, *saved = ctx.saved_tensors
        grad_x = x.new_empty(x.shape)
        sums = _column_sums(kernels.layer_norm_backward, x, grad, *saved, ctx.drop, grad_x)
        grad_bias, grad_gamma, grad_beta = map(_as_tensor, sums)
        return grad_x, grad_bias, grad_gamma, grad_beta, None, None
