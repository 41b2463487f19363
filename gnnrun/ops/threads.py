"""Runs a kernel over ranges of rows, on as many threads as torch is set to use."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

WORK_PER_THREAD = 200_000  # Elements; handing out less costs more than it saves.


def suits_kernels(tensor: Tensor) -> bool:
    return tensor.is_cpu and tensor.dtype == torch.float32


def as_array(argument: Any) -> Any:
    """A tensor as a kernel takes it, sharing its memory if it is contiguous."""
    return argument.contiguous().numpy(force=True) if isinstance(argument, Tensor) else argument


def over_rows(
    kernel: Callable[..., Any], rows: int | Tensor, work: int, *arguments: Any
) -> list[Any]:
    """Call `kernel(start, stop, *arguments)`, with tensors as arrays, and collect the returns.

    Where `rows` is a CSR `indptr`, the ranges hold equal numbers of entries, hubs or not.
    """
    arrays = list(map(as_array, arguments))
    count = rows if isinstance(rows, int) else len(rows) - 1
    parts = min(torch.get_num_threads(), work // WORK_PER_THREAD)
    if parts <= 1:
        return [kernel(0, count, *arrays)]
    if isinstance(rows, int):
        cuts = [count * part // parts for part in range(1, parts)]
    else:
        indptr = rows.numpy()
        shares = np.arange(1, parts) * (indptr[-1] // parts)
        cuts = indptr.searchsorted(shares.astype(indptr.dtype)).tolist()
    first, *others = pairwise([0, *cuts, count])
    futures = [_pool().submit(kernel, *bounds, *arrays) for bounds in others]
    return [kernel(*first, *arrays), *(future.result() for future in futures)]


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_name_prefix="gnnrun-kernel")
