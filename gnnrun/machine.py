"""The cores, memory and folders that this process may use."""

import ctypes
import os
import platform
import time

import platformdirs
import psutil

from gnnrun import cgroups
from gnnrun.errors import GnnrunError

# From glibc's malloc.h.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3


def tune_process() -> None:
    """Tune memory and threads for training. This affects the whole process, so only the command
    and its workers call it, and they do so before torch is imported."""
    # Without huge pages, faults on fresh tensors are a third of a large graph's epoch.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    # Have malloc keep mid-sized tensors' memory for the next epoch, and not fault it in again.
    if platform.system() == "Linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 512 << 20)
    # Idle OpenMP threads would spin for milliseconds, on cores that our own kernels need.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")


def default_folder(kind: str) -> str:
    """The "data" or "cache" folder: $GNNRUN_DATA or $GNNRUN_CACHE, or else the platform's own."""
    usual = {"data": platformdirs.user_data_dir, "cache": platformdirs.user_cache_dir}[kind]
    return os.environ.get(f"GNNRUN_{kind.upper()}") or usual("gnnrun")


def cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min([allowed or 1, *cgroups.core_limits()]))


def free_memory() -> int:
    """In bytes, within any limit on the container, the cluster's job or the address space."""
    process = psutil.Process()
    limits = [psutil.virtual_memory().available, *cgroups.memory_left()]
    if hasattr(process, "rlimit") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        limits.append(cap - process.memory_info().vms)
    return max(0, min(limits))


def require_memory(needed: float, what: str, remedy: str, available: int | None = None) -> None:
    """Refuse now what the system would otherwise kill later. `needed` must be a lower bound."""
    available = free_memory() if available is None else available
    if needed > available:
        raise GnnrunError(
            f"{what} needs at least {needed / 1e9:,.1f} GB of memory, and "
            f"{available / 1e9:,.1f} GB is available. {remedy}"
        )


def now() -> float:
    """Seconds on a clock that all of a command's processes share."""
    return time.time()
