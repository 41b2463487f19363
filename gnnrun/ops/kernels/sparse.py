"""The product of a CSR matrix and a wide dense table, one panel of its columns at a time."""

import numpy as np

from gnnrun.ops.kernels import lanes
from gnnrun.ops.kernels.base import Array, entries, kernel

PANEL = 32  # Columns. The table's width must be a multiple of it.
CACHE_LINE = 64  # Bytes.


@kernel
def multiply_panels(
    start: int, stop: int, indptr: Array, columns: Array, values: Array, table: Array, out: Array
) -> None:
    """Each panel is first copied to one aligned piece, which fits a cache that the table cannot."""
    width = table.shape[1]
    space = np.empty(len(table) * PANEL + CACHE_LINE // 4, np.float32)
    panel = space[-np.int64(space.ctypes.data) % CACHE_LINE // 4 :]
    zero = lanes.zeros(PANEL)
    for first in range(start * PANEL, stop * PANEL, PANEL):
        for row in range(len(table)):
            copy = lanes.add_scaled(zero, np.float32(1), table, row * width + first)
            lanes.store(copy, panel, row * PANEL)
        for row in range(len(out)):
            total = zero
            for edge in entries(indptr, np.uint64(row)):
                total = lanes.add_scaled(total, values[edge], panel, columns[edge] * PANEL)
            lanes.store(total, out, row * width + first)
