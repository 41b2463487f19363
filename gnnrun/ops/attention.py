"""Multi-head attention over the entries of a CSR pattern, whose rows are the targets.

The CPU kernels never store an [edges, heads, channels] tensor.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.ops.sparse import Pattern
from gnnrun.ops.threads import as_array, over_rows, suits_kernels


def edge_dot(pattern: Pattern, queries: Tensor, keys: Tensor) -> Tensor:
    """[targets, heads, channels] and [sources, heads, channels] -> [edges, heads]"""
    if suits_kernels(queries) and suits_kernels(keys):
        return _EdgeDot.apply(pattern, queries.contiguous(), keys.contiguous())
    return (queries.index_select(0, pattern.rows) * keys.index_select(0, pattern.columns)).sum(-1)


def leaky_edge_sum(
    pattern: Pattern, of_targets: Tensor, of_sources: Tensor, slope: float
) -> Tensor:
    """[targets, heads] and [sources, heads] -> the leaky ReLU of their sums, [edges, heads]"""
    if suits_kernels(of_targets) and suits_kernels(of_sources):
        return _LeakyEdgeSum.apply(pattern, of_targets, of_sources, slope)
    sums = of_targets.index_select(0, pattern.rows) + of_sources.index_select(0, pattern.columns)
    return F.leaky_relu(sums, slope)


def edge_softmax(pattern: Pattern, scores: Tensor) -> Tensor:
    """[edges, heads], normalised over the edges into each target."""
    if suits_kernels(scores):
        return _EdgeSoftmax.apply(pattern, scores)
    rows, per_target = pattern.rows.long(), scores.new_zeros(pattern.shape[0], scores.shape[1])
    index = rows[:, None].expand_as(scores)
    largest = per_target.scatter_reduce(0, index, scores.detach(), "amax", include_self=False)
    weights = (scores - largest[rows]).exp().to(scores.dtype)
    return weights / per_target.index_add(0, rows, weights).index_select(0, rows)


def weighted_sum(pattern: Pattern, weights: Tensor, values: Tensor) -> Tensor:
    """[edges, heads] and [sources, heads, channels] -> [targets, heads, channels]"""
    if suits_kernels(weights) and suits_kernels(values):
        return _WeightedSum.apply(pattern, weights, values.contiguous())
    messages = weights[:, :, None] * values.index_select(0, pattern.columns)
    empty = messages.new_zeros(pattern.shape[0], *values.shape[1:])
    return empty.index_add(0, pattern.rows, messages)


def _run(name: str, pattern: Pattern, width: int, out: Tensor, *arguments: Any) -> Tensor:
    from gnnrun.ops import kernels

    work = len(pattern.columns) * width
    over_rows(getattr(kernels, name), pattern.indptr, work, pattern.indptr, *arguments, out)
    return out


def _dot(pattern: Pattern, a: Tensor, b: Tensor) -> Tensor:
    out = a.new_empty(len(pattern.columns), a.shape[1])
    return _run("edge_dot", pattern, a.shape[1] * a.shape[2], out, pattern.columns, a, b)


def _sum(pattern: Pattern, weights: Tensor, values: Tensor) -> Tensor:
    _, heads, channels = values.shape
    out = values.new_empty(pattern.shape[0], heads, channels)
    return _run("weighted_sum", pattern, heads * channels, out, pattern.columns, weights, values)


def _sum_to_sources(pattern: Pattern, weights: Tensor, values: Tensor) -> Tensor:
    transposed, order = pattern.transposed
    return _sum(transposed, weights.index_select(0, order), values)


class _EdgeDot(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, queries: Tensor, keys: Tensor) -> Tensor:
        ctx.pattern = pattern
        ctx.save_for_backward(queries, keys)
        return _dot(pattern, queries, keys)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, Tensor]:
        queries, keys = ctx.saved_tensors
        return None, _sum(ctx.pattern, grad, keys), _sum_to_sources(ctx.pattern, grad, queries)


class _LeakyEdgeSum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, a: Tensor, b: Tensor, slope: float) -> Tensor:
        out = a.new_empty(len(pattern.columns), a.shape[1])
        _run("leaky_edge_sum", pattern, a.shape[1], out, pattern.columns, a, b, slope)
        ctx.pattern, ctx.slope = pattern, slope
        ctx.save_for_backward(out)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        from gnnrun.ops import kernels

        a, b = (grad.new_zeros(rows, grad.shape[1]) for rows in ctx.pattern.shape)
        inputs = ctx.pattern.indptr, ctx.pattern.columns, *ctx.saved_tensors, grad
        kernels.leaky_edge_sum_backward(*map(as_array, (*inputs, ctx.slope, a, b)))
        return None, a, b, None


class _EdgeSoftmax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, scores: Tensor) -> Tensor:
        weights, heads = scores.new_empty(scores.shape), scores.shape[1]
        _run("subtract_row_max", pattern, heads, weights, scores)
        _run("divide_by_row_sum", pattern, heads, weights.exp_())  # Torch's exp is vectorised.
        ctx.pattern = pattern
        ctx.save_for_backward(weights)
        return weights

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor]:
        (weights,) = ctx.saved_tensors
        out = torch.empty_like(weights)
        return None, _run("edge_softmax_backward", ctx.pattern, out.shape[1], out, weights, grad)


class _WeightedSum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, weights: Tensor, values: Tensor) -> Tensor:
        ctx.pattern = pattern
        ctx.save_for_backward(weights, values)
        return _sum(pattern, weights, values)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (weights, values), grad = ctx.saved_tensors, grad.contiguous()
        grad_weights = _dot(ctx.pattern, grad, values) if ctx.needs_input_grad[1] else None
        return None, grad_weights, _sum_to_sources(ctx.pattern, weights, grad)
