"""Multi-head attention over the entries of a CSR pattern, whose rows are the targets."""

import torch.nn.functional as F
from torch import Tensor

from gnnrun.ops.precision import widened
from gnnrun.ops.sparse import Pattern
from gnnrun.ops.threads import suits_kernels


def edge_dot(pattern: Pattern, queries: Tensor, keys: Tensor) -> Tensor:
    """[targets, heads, channels] and [sources, heads, channels] -> [edges, heads]"""
    queries, keys = widened(queries), widened(keys)
    if suits_kernels(queries) and suits_kernels(keys):
        from gnnrun.ops.fused_attention import EdgeDot

        return EdgeDot.apply(pattern, queries.contiguous(), keys.contiguous())
    return (queries.index_select(0, pattern.rows) * keys.index_select(0, pattern.columns)).sum(-1)


def leaky_edge_sum(
    pattern: Pattern, of_targets: Tensor, of_sources: Tensor, slope: float
) -> Tensor:
    """[targets, heads] and [sources, heads] -> the leaky ReLU of their sums, [edges, heads]"""
    of_targets, of_sources = widened(of_targets), widened(of_sources)
    if suits_kernels(of_targets) and suits_kernels(of_sources):
        from gnnrun.ops.fused_attention import LeakyEdgeSum

        return LeakyEdgeSum.apply(pattern, of_targets, of_sources, slope)
    sums = of_targets.index_select(0, pattern.rows) + of_sources.index_select(0, pattern.columns)
    return F.leaky_relu(sums, slope)


def leaky_edge_dot(
    pattern: Pattern, of_targets: Tensor, of_sources: Tensor, scorer: Tensor, slope: float
) -> Tensor:
    """[targets, heads, channels] and [sources, heads, channels] -> the leaky ReLU of their sums,
    times a [heads, channels] `scorer` and added up over the channels, [edges, heads]"""
    of_targets, of_sources = widened(of_targets), widened(of_sources)
    if suits_kernels(of_targets) and suits_kernels(of_sources):
        from gnnrun.ops.fused_attention import LeakyEdgeDot

        inputs = of_targets.contiguous(), of_sources.contiguous()
        return LeakyEdgeDot.apply(pattern, *inputs, scorer, slope)
    sums = of_targets.index_select(0, pattern.rows) + of_sources.index_select(0, pattern.columns)
    return (F.leaky_relu(sums, slope) * scorer).sum(-1)


def edge_softmax(pattern: Pattern, scores: Tensor) -> Tensor:
    """[edges, heads], normalised over the edges into each target."""
    scores = widened(scores)
    if suits_kernels(scores):
        from gnnrun.ops.fused_attention import EdgeSoftmax

        return EdgeSoftmax.apply(pattern, scores)
    rows = pattern.rows.long()
    per_target = scores.new_zeros(pattern.shape[0], scores.shape[1])
    index = rows[:, None].expand_as(scores)
    largest = per_target.scatter_reduce(0, index, scores.detach(), "amax", include_self=False)
    weights = (scores - largest[rows]).exp()
    return weights / per_target.index_add(0, rows, weights).index_select(0, rows)


def weighted_sum(pattern: Pattern, weights: Tensor, values: Tensor) -> Tensor:
    """[edges, heads] and [sources, heads, channels] -> [targets, heads, channels]"""
    weights, values = widened(weights), widened(values)
    if suits_kernels(weights) and suits_kernels(values):
        from gnnrun.ops.fused_attention import WeightedSum

        return WeightedSum.apply(pattern, weights, values.contiguous())
    messages = weights[:, :, None] * values.index_select(0, pattern.columns)
    empty = messages.new_zeros(pattern.shape[0], *values.shape[1:])
    return empty.index_add(0, pattern.rows, messages)
