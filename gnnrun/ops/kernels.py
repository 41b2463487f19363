"""CPU kernels. Most take a range of rows, so that `threads.over_rows` can share them out."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

Array = np.ndarray


def kernel(function: Callable[..., Any]) -> Any:
    # Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
    options = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}
    try:
        return njit(function, cache=True, **options)
    except RuntimeError:  # Numba can write neither beside this file nor in a home folder.
        return njit(function, **options)


@kernel
def mix64(key: int, counter: int) -> np.uint64:
    """The SplitMix64 generator's output number `counter`."""
    z = np.uint64(key) + np.uint64(counter + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@kernel
def _mix32(key: np.uint32, counter: int) -> np.uint32:
    """MurmurHash3's finaliser. Kept to 32 bits, eight fit in a vector register."""
    z = np.uint32(key + np.uint32(counter) * np.uint32(0x9E3779B9))
    z = np.uint32((z ^ (z >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    z = np.uint32((z ^ (z >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return np.uint32(z ^ (z >> np.uint32(16)))


@kernel
def fill_mask(start: int, stop: int, key: int, threshold: int, kept: float, out: Array) -> None:
    """`out` is flat, and each of its runs of 1,024 counts as a row."""
    for row in range(start, stop):
        row_key, run = np.uint32(mix64(key, row)), out[row * 1024 : (row + 1) * 1024]
        for j in range(len(run)):
            run[j] = np.float32(kept) if _mix32(row_key, j) >= np.uint32(threshold) else 0


@kernel
def relu_dropout(
    start: int,
    stop: int,
    x: Array,
    scale: Array,
    shift: Array,
    key: int,
    threshold: int,
    out: Array,
) -> None:
    zero = np.float32(0)
    for i in range(start, stop):
        row_key = np.uint32(mix64(key, i))
        for j in range(x.shape[1]):
            value = x[i, j] * scale[j] + shift[j]
            dropped = _mix32(row_key, j) < np.uint32(threshold)
            out[i, j] = zero if (value < zero) | dropped else value


@kernel
def relu_dropout_backward(
    start: int, stop: int, grad: Array, x: Array, y: Array, a: Array, b: Array, c: Array, out: Array
) -> None:
    """out = a * (grad where y > 0) + b * x + c"""
    zero = np.float32(0)
    for i in range(start, stop):
        for j in range(x.shape[1]):
            passed = grad[i, j] * (np.float32(1) if y[i, j] > zero else zero)
            out[i, j] = a[j] * passed + b[j] * x[i, j] + c[j]


@kernel
def column_moments(start: int, stop: int, x: Array) -> Array:
    """Each column's sum and sum of squares."""
    total, squares = np.zeros(x.shape[1]), np.zeros(x.shape[1])
    for i in range(start, stop):
        for j in range(x.shape[1]):
            value = np.float64(x[i, j])
            total[j] += value
            squares[j] += value * value
    return np.stack((total, squares))


@kernel
def gradient_moments(start: int, stop: int, grad: Array, x: Array, y: Array) -> Array:
    """Each column's sum of `grad`, and of `grad * x`, where y > 0."""
    total, weighted = np.zeros(x.shape[1]), np.zeros(x.shape[1])
    for i in range(start, stop):
        for j in range(x.shape[1]):
            passed = np.float64(grad[i, j] * (np.float32(1) if y[i, j] > 0 else np.float32(0)))
            total[j] += passed
            weighted[j] += passed * x[i, j]
    return np.stack((total, weighted))


@kernel
def _entries(indptr: Array, row: int) -> range:
    """Unsigned, as are the columns below, so that indexing needs no test for negatives."""
    return range(np.uint64(indptr[row]), np.uint64(indptr[row + np.uint64(1)]))


@kernel
def edge_dot(
    start: int, stop: int, indptr: Array, columns: Array, a: Array, b: Array, out: Array
) -> None:
    for row in range(np.uint64(start), np.uint64(stop)):
        for edge in _entries(indptr, row):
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
        for edge in _entries(indptr, row):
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
        for edge in _entries(indptr, row):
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
            for edge in _entries(indptr, row):
                largest = scores[edge, head] if scores[edge, head] > largest else largest
            for edge in _entries(indptr, row):
                out[edge, head] = scores[edge, head] - largest


@kernel
def divide_by_row_sum(start: int, stop: int, indptr: Array, out: Array) -> None:
    for row in range(np.uint64(start), np.uint64(stop)):
        for head in range(out.shape[1]):
            total = np.float32(0)
            for edge in _entries(indptr, row):
                total += out[edge, head]
            inverse = np.float32(1) / total
            for edge in _entries(indptr, row):
                out[edge, head] *= inverse


@kernel
def edge_softmax_backward(
    start: int, stop: int, indptr: Array, weights: Array, grad: Array, out: Array
) -> None:
    for row in range(np.uint64(start), np.uint64(stop)):
        for head in range(weights.shape[1]):
            mean = np.float32(0)
            for edge in _entries(indptr, row):
                mean += weights[edge, head] * grad[edge, head]
            for edge in _entries(indptr, row):
                out[edge, head] = weights[edge, head] * (grad[edge, head] - mean)


@kernel
def weighted_sum(
    start: int, stop: int, indptr: Array, columns: Array, weights: Array, values: Array, out: Array
) -> None:
    out[start:stop] = 0
    for row in range(np.uint64(start), np.uint64(stop)):
        for edge in _entries(indptr, row):
            column = np.uint32(columns[edge])
            for head in range(values.shape[1]):
                weight = weights[edge, head]
                for j in range(values.shape[2]):
                    out[row, head, j] += weight * values[column, head, j]
