"""Where a seed runs, and the torch settings that it runs under."""

import os
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from gnnrun.errors import GnnrunError


def available_devices(setting: str) -> list[str]:
    """The devices over which `device=setting` spreads its seeds."""
    if setting == "mps" and not torch.backends.mps.is_available():
        raise GnnrunError("device=mps needs an Apple GPU, and torch finds none. Use device=cpu.")
    if setting in ("cpu", "mps"):
        return [setting]
    fault = _cuda_fault()
    gpus = [] if fault else [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if setting == "auto" or (setting == "cuda" and gpus):
        return gpus or ["cpu"]
    if setting in gpus:
        return [setting]
    if fault:
        raise GnnrunError(f"device={setting} is not available: {fault} Or use device=cpu.")
    found = f"only {', '.join(gpus)}" if gpus else "no CUDA GPU"
    build = "" if torch.version.cuda else " (this build of torch has no CUDA support)"
    raise GnnrunError(
        f"device={setting} is not available: torch finds {found}{build}. "
        f"Use device={gpus[0] if gpus else 'cpu'}."
    )


def device_notes(setting: str) -> list[str]:
    """Why `device=auto` leaves a GPU unused, if it does."""
    fault = _cuda_fault() if setting == "auto" else None
    return [f"using the CPU, because {fault}"] if fault else []


def _cuda_fault() -> str | None:
    """Torch counts GPUs without starting CUDA, so it also counts those that it cannot use."""
    with warnings.catch_warnings(action="ignore"):  # Torch's warning would repeat our message.
        if torch.cuda.device_count() == 0 or torch.cuda.is_available():
            return None
    return (
        "torch finds a GPU but cannot start CUDA on it. Usually the NVIDIA driver is too old for "
        f"this build of torch, which needs CUDA {torch.version.cuda}. Update the driver, or "
        "install a build of torch for the CUDA version that nvidia-smi shows."
    )


def reseed(device: torch.device, *position: int) -> None:
    """Derive the random state from a position, such as (seed, epoch), so none need be stored."""
    seed = zlib.crc32(repr(position).encode())
    torch.default_generator.manual_seed(seed)
    if device.type != "cpu":
        torch.get_device_module(device).manual_seed(seed)


@contextmanager
def configured(device: torch.device, threads: int, deterministic: bool = False) -> Iterator[None]:
    """Set torch up for one seed, and afterwards leave it as a calling program had it."""
    previous_threads = torch.get_num_threads()
    was_deterministic = torch.are_deterministic_algorithms_enabled()
    torch.set_num_threads(threads)
    if deterministic:
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True)
    gpus = [device] if device.type == "cuda" else []
    try:
        with (
            torch.random.fork_rng(gpus),
            torch.cuda.device(device if gpus else -1),
            torch.enable_grad(),
        ):
            yield
    finally:
        torch.set_num_threads(previous_threads)
        if deterministic:
            torch.use_deterministic_algorithms(was_deterministic)


def free_gpu_memory(device: torch.device) -> int | None:
    if device.type != "cuda":
        return None
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + cached


def is_out_of_memory(error: BaseException) -> bool:
    # The CPU and MPS allocators raise a plain RuntimeError.
    phrases = ("can't allocate memory", "not enough memory", "out of memory", "bad_alloc")
    by_text = isinstance(error, RuntimeError) and any(phrase in str(error) for phrase in phrases)
    return by_text or isinstance(error, (MemoryError, torch.OutOfMemoryError))
