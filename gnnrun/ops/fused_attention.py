"""`attention.py` on the CPU kernels, which never store an [edges, heads, channels] tensor."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from gnnrun.ops.kernels import attention as kernels
from gnnrun.ops.sparse import Pattern
from gnnrun.ops.threads import as_array, over_rows


def _run(
    kernel: Callable[..., None], pattern: Pattern, width: int, out: Tensor, *arguments: Any
) -> Tensor:
    """Fill `out`, with `width` elements of work for each edge."""
    work = len(pattern.columns) * width
    over_rows(kernel, pattern.indptr, work, pattern.indptr, *arguments, out)
    return out


def _dot(pattern: Pattern, a: Tensor, b: Tensor) -> Tensor:
    out = a.new_empty(len(pattern.columns), a.shape[1])
    return _run(kernels.edge_dot, pattern, a.shape[1] * a.shape[2], out, pattern.columns, a, b)


def _sum(pattern: Pattern, weights: Tensor, values: Tensor) -> Tensor:
    out = values.new_empty(pattern.shape[0], *values.shape[1:])
    width = values.shape[1] * values.shape[2]
    return _run(kernels.weighted_sum, pattern, width, out, pattern.columns, weights, values)


def _sum_to_sources(pattern: Pattern, weights: Tensor, values: Tensor) -> Tensor:
    transposed, order = pattern.transposed
    return _sum(transposed, weights.index_select(0, order), values)


class EdgeDot(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, queries: Tensor, keys: Tensor) -> Tensor:
        ctx.pattern = pattern
        ctx.save_for_backward(queries, keys)
        return _dot(pattern, queries, keys)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, Tensor]:
        queries, keys = ctx.saved_tensors
        return None, _sum(ctx.pattern, grad, keys), _sum_to_sources(ctx.pattern, grad, queries)


class LeakyEdgeSum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, a: Tensor, b: Tensor, slope: float) -> Tensor:
        out = a.new_empty(len(pattern.columns), a.shape[1])
        _run(kernels.leaky_edge_sum, pattern, a.shape[1], out, pattern.columns, a, b, slope)
        ctx.pattern = pattern
        ctx.slope = slope
        ctx.save_for_backward(out)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        a, b = (grad.new_zeros(rows, grad.shape[1]) for rows in ctx.pattern.shape)
        inputs = ctx.pattern.indptr, ctx.pattern.columns, *ctx.saved_tensors, grad
        kernels.leaky_edge_sum_backward(*map(as_array, (*inputs, ctx.slope, a, b)))
        return None, a, b, None


class EdgeSoftmax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, scores: Tensor) -> Tensor:
        weights = scores.new_empty(scores.shape)
        heads = scores.shape[1]
        _run(kernels.subtract_row_max, pattern, heads, weights, scores)
        weights.exp_()  # Torch's is vectorised.
        _run(kernels.divide_by_row_sum, pattern, heads, weights)
        ctx.pattern = pattern
        ctx.save_for_backward(weights)
        return weights

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor]:
        (weights,) = ctx.saved_tensors
        out = torch.empty_like(weights)
        _run(kernels.edge_softmax_backward, ctx.pattern, out.shape[1], out, weights, grad)
        return None, out


class WeightedSum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, weights: Tensor, values: Tensor) -> Tensor:
        ctx.pattern = pattern
        ctx.save_for_backward(weights, values)
        return _sum(pattern, weights, values)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        weights, values = ctx.saved_tensors
        grad = grad.contiguous()
        grad_weights = _dot(ctx.pattern, grad, values) if ctx.needs_input_grad[1] else None
        return None, grad_weights, _sum_to_sources(ctx.pattern, weights, grad)
