"""GATv2's scores over the entries of a CSR pattern. `a` has a row for each of its rows, and `b`
one for each of its columns. Both are [nodes, heads, channels]."""

import numpy as np

from gnnrun.ops.kernels.base import Array, entries, kernel


@kernel
def leaky_edge_dot(
    start: int,
    stop: int,
    indptr: Array,
    columns: Array,
    a: Array,
    b: Array,
    scorer: Array,
    slope: float,
    out: Array,
) -> None:
    leak = np.float32(slope)
    for row in range(np.uint64(start), np.uint64(stop)):
        for edge in entries(indptr, row):
            column = np.uint32(columns[edge])
            for head in range(a.shape[1]):
                total = np.float32(0)
                for j in range(a.shape[2]):
                    value = a[row, head, j] + b[column, head, j]
                    total += scorer[head, j] * value * (np.float32(1) if value > 0 else leak)
                out[edge, head] = total


@kernel
def sum_slopes(
    start: int,
    stop: int,
    indptr: Array,
    columns: Array,
    a: Array,
    b: Array,
    grad: Array,
    slope: float,
    out: Array,
) -> None:
    """For each entry of `a`, the sum over its edges of `grad` times the leaky ReLU's slope."""
    leak = np.float32(slope)
    for row in range(np.uint64(start), np.uint64(stop)):
        out[row] = 0
        for edge in entries(indptr, row):
            column = np.uint32(columns[edge])
            for head in range(a.shape[1]):
                passed = grad[edge, head]
                leaked = passed * leak
                for j in range(a.shape[2]):
                    value = a[row, head, j] + b[column, head, j]
                    out[row, head, j] += passed if value > 0 else leaked
