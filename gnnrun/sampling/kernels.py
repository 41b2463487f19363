"""Sampling that writes CSR blocks directly."""

import numpy as np

from gnnrun.ops.kernels.base import Array, kernel, mix64


@kernel
def sample_rows(
    indptr: Array, columns: Array, values: Array, targets: Array, fanout: int, key: int
) -> tuple[Array, Array, Array]:
    """Up to `fanout` entries of each target's row, uniformly and without replacement.

    Values are scaled by neighbours / sampled, so a row's weighted sum stays unbiased. A self-loop
    is always kept, unscaled, and is not counted. Rows must be sorted.
    """
    capacity = longest = 0
    for node in targets:
        length = indptr[node + 1] - indptr[node]
        capacity += length if fanout < 0 else min(length, fanout + 1)
        longest = max(longest, length)
    out_indptr = np.zeros(len(targets) + 1, np.int32)
    out_columns, out_values = np.empty(capacity, np.int32), np.empty(capacity, np.float32)
    taken_by = np.full(longest, -1, np.int32)

    size = 0
    for row, node in enumerate(targets):
        start, stop = indptr[node], indptr[node + 1]
        if fanout < 0 or stop - start <= fanout:
            for edge in range(start, stop):
                out_columns[size], out_values[size] = columns[edge], values[edge]
                size += 1
        else:
            loop = start + np.searchsorted(columns[start:stop], node)
            has_loop = loop < stop and columns[loop] == node
            if has_loop:
                out_columns[size], out_values[size] = node, values[loop]
                size += 1
            neighbours = stop - start - has_loop
            for bound in range(neighbours - fanout, neighbours):  # Floyd's algorithm.
                bits = np.int64(mix64(key, size) >> np.uint64(32))
                pick = bits * (bound + 1) >> 32
                pick = np.int64(bound) if taken_by[pick] == row else pick
                taken_by[pick] = row
                edge = start + pick + (has_loop and start + pick >= loop)
                out_columns[size] = columns[edge]
                out_values[size] = values[edge] * neighbours / fanout
                size += 1
        out_indptr[row + 1] = size
    return out_indptr, out_columns[:size], out_values[:size]


@kernel
def renumber(targets: Array, columns: Array, position: Array) -> Array:
    """Return the sources, targets first, and turn `columns` into positions among them.

    `position` is scratch space of one -1 per node, and is left so.
    """
    sources = np.empty(len(targets) + len(columns), np.int64)
    count = 0
    for node in targets:
        sources[count] = node
        position[node] = count
        count += 1
    for edge, node in enumerate(columns):
        if position[node] < 0:
            sources[count] = node
            position[node] = count
            count += 1
        columns[edge] = position[node]
    for node in sources[:count]:
        position[node] = -1
    return sources[:count]


@kernel
def induce(
    indptr: Array, columns: Array, nodes: Array, position: Array
) -> tuple[Array, Array, Array]:
    """The CSR pattern among `nodes`, and the position of each of its entries in `columns`.

    `position` is scratch space of one -1 per node, and is left so.
    """
    capacity = 0
    for row, node in enumerate(nodes):
        position[node] = row
        capacity += indptr[node + 1] - indptr[node]
    out_indptr = np.zeros(len(nodes) + 1, np.int32)
    out_columns, entries = np.empty(capacity, np.int32), np.empty(capacity, np.int32)

    size = 0
    for row, node in enumerate(nodes):
        for edge in range(indptr[node], indptr[node + 1]):
            column = position[columns[edge]]
            if column >= 0:
                out_columns[size], entries[size] = column, edge
                size += 1
        out_indptr[row + 1] = size
    for node in nodes:
        position[node] = -1
    return out_indptr, out_columns[:size], entries[:size]
