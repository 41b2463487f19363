"""Norms, ReLU and dropout over the rows of a [rows, width] array."""

from typing import NamedTuple

import numpy as np

from gnnrun.ops.kernels.base import Array, kernel, mix64

MASK_ROW = 1024  # A flat mask is drawn as rows of this length.
RUN = 64  # Column sums add this many rows in float32, which is fast, and the runs in float64.
ZERO = np.float32(0)


class Dropout(NamedTuple):
    key: int
    threshold: int  # An element is dropped if its 32 random bits fall below this.
    kept: float  # The factor of the others.


@kernel
def _row_key(drop: Dropout, row: int) -> np.uint32:
    return np.uint32(mix64(drop.key, row))


@kernel
def _is_dropped(drop: Dropout, row_key: np.uint32, column: int) -> np.bool:
    """The bits are from MurmurHash3's finaliser. Kept to 32, eight fit in a vector register."""
    z = np.uint32(row_key + np.uint32(column) * np.uint32(0x9E3779B9))
    z = np.uint32((z ^ (z >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    z = np.uint32((z ^ (z >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return np.uint32(z ^ (z >> np.uint32(16))) < np.uint32(drop.threshold)


@kernel
def _gate(value: np.float32, drop: Dropout, row_key: np.uint32, column: int) -> np.float32:
    """The factor that ReLU and dropout together apply to `value`, and so to its gradient."""
    is_shut = (value <= ZERO) | _is_dropped(drop, row_key, column)
    return ZERO if is_shut else np.float32(drop.kept)


@kernel
def _end_of_row(row: int, stop: int, recent: Array, sums: Array) -> None:
    """After each run of rows, move the float32 sums in `recent` to the float64 `sums`."""
    if row % RUN == RUN - 1 or row == stop - 1:
        for k in range(sums.shape[0]):
            for j in range(sums.shape[1]):
                sums[k, j] += recent[k, j]
                recent[k, j] = 0


@kernel
def fill_mask(start: int, stop: int, drop: Dropout, out: Array) -> None:
    for i in range(start, stop):
        row_key = _row_key(drop, i)
        row = out[i * MASK_ROW : (i + 1) * MASK_ROW]
        for j in range(len(row)):
            row[j] = ZERO if _is_dropped(drop, row_key, j) else np.float32(drop.kept)


@kernel
def relu_dropout(
    start: int, stop: int, x: Array, scale: Array, shift: Array, drop: Dropout, out: Array
) -> None:
    for i in range(start, stop):
        row_key = _row_key(drop, i)
        if drop.threshold == 0:  # Evaluation needs no random bits.
            for j in range(x.shape[1]):
                value = x[i, j] * scale[j] + shift[j]
                out[i, j] = ZERO if value <= ZERO else value
        else:
            for j in range(x.shape[1]):
                value = x[i, j] * scale[j] + shift[j]
                out[i, j] = value * _gate(value, drop, row_key, j)


@kernel
def relu_dropout_backward(
    start: int, stop: int, y: Array, grad: Array, kept: float, out: Array
) -> Array:
    """Fill `out` with the gradient before the ReLU, and return its column sums."""
    sums = np.zeros((1, y.shape[1]))
    recent = np.zeros(sums.shape, np.float32)
    for i in range(start, stop):
        for j in range(y.shape[1]):
            passed = grad[i, j] * (np.float32(kept) if y[i, j] > ZERO else ZERO)
            out[i, j] = passed
            recent[0, j] += passed
        _end_of_row(i, stop, recent, sums)
    return sums[0]


@kernel
def column_moments(start: int, stop: int, x: Array) -> Array:
    """Each column's sum and sum of squares, all in float64, as a variance is their difference."""
    total = np.zeros(x.shape[1])
    squares = np.zeros(x.shape[1])
    for i in range(start, stop):
        for j in range(x.shape[1]):
            value = np.float64(x[i, j])
            total[j] += value
            squares[j] += value * value
    return np.stack((total, squares))


@kernel
def gradient_moments(
    start: int,
    stop: int,
    x: Array,
    grad: Array,
    scale: Array,
    shift: Array,
    drop: Dropout,
    mean: Array,
) -> Array:
    """Each column's sum of the gradient before the ReLU, and of that times `x - mean`."""
    sums = np.zeros((2, x.shape[1]))
    recent = np.zeros(sums.shape, np.float32)
    for i in range(start, stop):
        row_key = _row_key(drop, i)
        for j in range(x.shape[1]):
            value = x[i, j]
            passed = grad[i, j] * _gate(value * scale[j] + shift[j], drop, row_key, j)
            recent[0, j] += passed
            recent[1, j] += passed * (value - mean[j])
        _end_of_row(i, stop, recent, sums)
    return sums


@kernel
def batch_norm_backward(
    start: int,
    stop: int,
    x: Array,
    grad: Array,
    scale: Array,
    shift: Array,
    drop: Dropout,
    slope: Array,
    intercept: Array,
    out: Array,
) -> None:
    """out = scale * (the gradient before the ReLU) + slope * x + intercept"""
    for i in range(start, stop):
        row_key = _row_key(drop, i)
        for j in range(x.shape[1]):
            value = x[i, j]
            passed = grad[i, j] * _gate(value * scale[j] + shift[j], drop, row_key, j)
            out[i, j] = scale[j] * passed + slope[j] * value + intercept[j]


@kernel
def layer_norm_relu_dropout(
    start: int,
    stop: int,
    x: Array,
    bias: Array,
    gamma: Array,
    beta: Array,
    eps: float,
    drop: Dropout,
    statistics: Array,
    out: Array,
) -> None:
    width = x.shape[1]
    for i in range(start, stop):
        total = ZERO
        for j in range(width):
            total += x[i, j] + bias[j]
        mean = total / np.float32(width)
        squares = ZERO
        for j in range(width):
            centred = x[i, j] + bias[j] - mean
            squares += centred * centred
        inverse_std = np.float32(1 / np.sqrt(squares / width + eps))
        statistics[i, 0] = mean
        statistics[i, 1] = inverse_std
        row_key = _row_key(drop, i)
        for j in range(width):
            value = (x[i, j] + bias[j] - mean) * inverse_std * gamma[j] + beta[j]
            out[i, j] = value * _gate(value, drop, row_key, j)


@kernel
def layer_norm_backward(
    start: int,
    stop: int,
    x: Array,
    grad: Array,
    bias: Array,
    gamma: Array,
    beta: Array,
    statistics: Array,
    drop: Dropout,
    out: Array,
) -> Array:
    """Fill `out` with the gradient of `x`, and return those of `bias`, `gamma` and `beta`."""
    width = x.shape[1]
    sums = np.zeros((3, width))
    recent = np.zeros(sums.shape, np.float32)
    normalized = np.empty(width, np.float32)
    passed = np.empty(width, np.float32)
    for i in range(start, stop):
        mean, inverse_std = statistics[i, 0], statistics[i, 1]
        row_key = _row_key(drop, i)
        total = along_normalized = ZERO
        for j in range(width):
            unit = (x[i, j] + bias[j] - mean) * inverse_std
            gated = grad[i, j] * _gate(unit * gamma[j] + beta[j], drop, row_key, j)
            total += gated * gamma[j]
            along_normalized += gated * gamma[j] * unit
            normalized[j] = unit
            passed[j] = gated
        intercept = total / np.float32(width)
        slope = along_normalized / np.float32(width)
        for j in range(width):
            value = (passed[j] * gamma[j] - intercept - slope * normalized[j]) * inverse_std
            out[i, j] = value
            recent[0, j] += value
        for j in range(width):
            recent[1, j] += passed[j] * normalized[j]
            recent[2, j] += passed[j]
        _end_of_row(i, stop, recent, sums)
    return sums
