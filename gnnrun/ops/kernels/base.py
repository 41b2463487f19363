"""How kernels are compiled, and the helpers that several files of them share."""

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
def entries(indptr: Array, row: int) -> range:
    """The positions of a CSR row's entries, unsigned so that indexing tests for no negatives."""
    return range(np.uint64(indptr[row]), np.uint64(indptr[row + np.uint64(1)]))
