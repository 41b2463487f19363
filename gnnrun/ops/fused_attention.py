"""`attention.py` on the CPU kernels, which never store an [edges, heads, channels] tensor."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from gnnrun.ops.kernels import attention as kernels
from gnnrun.ops.kernels import gatv2
from gnnrun.ops.sparse import Pattern, Sparse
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
    if values.shape[1] == 1:  # One head makes this a plain sparse product, which is faster.
        return Sparse(pattern, weights[:, 0].detach()).multiply(values[:, 0])[:, None]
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


class LeakyEdgeDot(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, pattern: Pattern, a: Tensor, b: Tensor, scorer: Tensor, slope: float
    ) -> Tensor:
        ctx.pattern = pattern
        ctx.slope = slope
        ctx.save_for_backward(a, b, scorer)
        out = a.new_empty(len(pattern.columns), a.shape[1])
        inputs = pattern.columns, a, b, scorer, slope
        return _run(gatv2.leaky_edge_dot, pattern, scorer.numel(), out, *inputs)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        a, b, scorer = ctx.saved_tensors

        def slopes(pattern: Pattern, own: Tensor, other: Tensor, grad: Tensor) -> Tensor:
            inputs = pattern.columns, own, other, grad, ctx.slope
            return _run(gatv2.sum_slopes, pattern, scorer.numel(), torch.empty_like(own), *inputs)

        transposed, order = ctx.pattern.transposed
        of_a = slopes(ctx.pattern, a, b, grad)
        of_b = slopes(transposed, b, a, grad.index_select(0, order))
        # leaky(a + b) is its slope times (a + b), so the same sums give the scorer's gradient.
        of_scorer = (a * of_a).sum(dim=0) + (b * of_b).sum(dim=0)
        return None, of_a.mul_(scorer), of_b.mul_(scorer), of_scorer, None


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
