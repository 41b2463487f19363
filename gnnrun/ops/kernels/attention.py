"""Attention over the entries of a CSR pattern, whose rows are the targets.

Rows and columns are made unsigned, so that indexing tests for no negatives.
"""

from typing import Any

import numpy as np

from gnnrun.ops.kernels import lanes
from gnnrun.ops.kernels.base import Array, entries, kernel


@kernel
def edge_dot(
    start: int, stop: int, indptr: Array, columns: Array, a: Array, b: Array, out: Array
) -> None:
    for row in range(np.uint64(start), np.uint64(stop)):
        for edge in entries(indptr, row):
            column = np.uint32(columns[edge])
            for head in range(a.shape[1]):
                total = np.float32(0)
                for j in range(a.shape[2]):
                    total += a[row, head, j] * b[column, head, j]
                out[edge, head] = total


@kernel
def leaky_edge_sum(
    start: int,
    stop: int,
    indptr: Array,
    columns: Array,
    a: Array,
    b: Array,
    slope: float,
    out: Array,
) -> None:
    for row in range(np.uint64(start), np.uint64(stop)):
        for edge in entries(indptr, row):
            column = np.uint32(columns[edge])
            for head in range(a.shape[1]):
                value = a[row, head] + b[column, head]
                out[edge, head] = value * (np.float32(1) if value > 0 else np.float32(slope))


@kernel
def leaky_edge_sum_backward(
    indptr: Array, columns: Array, scores: Array, grad: Array, slope: float, a: Array, b: Array
) -> None:
    """Adds to `a` and `b`. On one thread, as any row may add to any row of `b`."""
    for row in range(np.uint64(len(a))):
        for edge in entries(indptr, row):
            column = np.uint32(columns[edge])
            for head in range(a.shape[1]):
                factor = np.float32(1) if scores[edge, head] > 0 else np.float32(slope)
                passed = grad[edge, head] * factor
                a[row, head] += passed
                b[column, head] += passed


@kernel
def subtract_row_max(start: int, stop: int, indptr: Array, scores: Array, out: Array) -> None:
    for row in range(np.uint64(start), np.uint64(stop)):
        for head in range(scores.shape[1]):
            largest = np.float32(-np.inf)
            for edge in entries(indptr, row):
                largest = scores[edge, head] if scores[edge, head] > largest else largest
            for edge in entries(indptr, row):
                out[edge, head] = scores[edge, head] - largest


@kernel
def divide_by_row_sum(start: int, stop: int, indptr: Array, out: Array) -> None:
    for row in range(np.uint64(start), np.uint64(stop)):
        for head in range(out.shape[1]):
            total = np.float32(0)
            for edge in entries(indptr, row):
                total += out[edge, head]
            inverse = np.float32(1) / total
            for edge in entries(indptr, row):
                out[edge, head] *= inverse


@kernel
def edge_softmax_backward(
    start: int, stop: int, indptr: Array, weights: Array, grad: Array, out: Array
) -> None:
    for row in range(np.uint64(start), np.uint64(stop)):
        for head in range(weights.shape[1]):
            mean = np.float32(0)
            for edge in entries(indptr, row):
                mean += weights[edge, head] * grad[edge, head]
            for edge in entries(indptr, row):
                out[edge, head] = weights[edge, head] * (grad[edge, head] - mean)


@kernel
def weighted_sum(
    start: int, stop: int, indptr: Array, columns: Array, weights: Array, values: Array, out: Array
) -> None:
    _, heads, channels = values.shape
    in_runs_of_32 = channels - channels % 32
    in_runs_of_8 = channels - channels % 8
    for row in range(start, stop):
        edges = entries(indptr, np.uint64(row))
        for head in range(heads):
            for first in range(0, in_runs_of_32, 32):
                total = _sum_run(lanes.zeros(32), edges, columns, weights, values, head, first)
                lanes.store(total, out, (row * heads + head) * channels + first)
            for first in range(in_runs_of_32, in_runs_of_8, 8):
                short = _sum_run(lanes.zeros(8), edges, columns, weights, values, head, first)
                lanes.store(short, out, (row * heads + head) * channels + first)
            for first in range(in_runs_of_8, channels):
                single = _sum_run(lanes.zeros(1), edges, columns, weights, values, head, first)
                lanes.store(single, out, (row * heads + head) * channels + first)


@kernel
def _sum_run(
    total: Any, edges: range, columns: Array, weights: Array, values: Array, head: int, first: int
) -> Any:
    """Add to `total` the weighted channels of one head, from channel `first` on."""
    _, heads, channels = values.shape
    for edge in edges:
        position = (columns[edge] * heads + head) * channels + first
        total = lanes.add_scaled(total, weights[edge, np.uint64(head)], values, position)
    return total
