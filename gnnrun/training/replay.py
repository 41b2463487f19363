"""Work that is the same in every epoch, recorded once as a CUDA graph.

A small network's kernels take microseconds, so launching them one by one from Python is most of
its epoch. A replay launches them all at once. It reads the weights and the random state as they
are at that moment, so it gives the numbers that the work itself would.
"""

from collections.abc import Callable

import torch
from torch import Tensor

Outputs = dict[str, Tensor]


class Replay:
    """For work that never waits for the device, and always touches the same tensors."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self._has_run = False
        self._recording: tuple[torch.cuda.CUDAGraph, Outputs] | None = None

    def __call__(self, work: Callable[[], Outputs]) -> Outputs:
        """The outputs of `work`, which the next call overwrites."""
        if self._recording is None:
            # The first run fills the caches, and shows how much memory the work takes.
            if self.device.type != "cuda" or not self._has_run or not self._has_room():
                self._has_run = True
                return work()
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, capture_error_mode="thread_local"):
                self._recording = graph, work()
        graph, outputs = self._recording
        graph.replay()
        return outputs

    def _has_room(self) -> bool:
        """A recording shares its memory with nothing else."""
        free, _ = torch.cuda.mem_get_info(self.device)
        return torch.cuda.memory_reserved(self.device) < free
