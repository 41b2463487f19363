"""Data-parallel training under `torchrun`. A lone process is a team of one."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import torch
import torch.distributed as dist
from torch import nn

T = TypeVar("T")


@dataclass(frozen=True)
class Team:
    rank: int = 0
    size: int = 1
    local_rank: int = 0
    local_size: int = 1
    gradient_group: dist.ProcessGroup | None = None  # None is the default group, on Gloo.

    @property
    def leads(self) -> bool:
        """Only the leader validates, tests and writes."""
        return self.rank == 0

    def share(self, value: T) -> T:
        """Every process gets the leader's `value`."""
        box = [value]
        if self.size > 1:
            dist.broadcast_object_list(box, device=torch.device("cpu"))
        return box[0]

    def synchronised(self, model: nn.Module) -> nn.Module:
        if self.size == 1:
            return model
        return nn.parallel.DistributedDataParallel(model, process_group=self.gradient_group)


@contextmanager
def joined_team(devices: Sequence[str]) -> Iterator[Team]:
    """Join the process group that `torchrun` describes, on a machine with those `devices`."""
    names = ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE")
    rank, size, local_rank, local_size = (int(os.environ[name]) for name in names)
    dist.init_process_group("gloo")
    try:
        has_own_gpu = devices[0].startswith("cuda") and local_size <= len(devices)
        yield Team(rank, size, local_rank, local_size, _gradient_group(has_own_gpu))
    finally:
        dist.destroy_process_group()


def _gradient_group(has_own_gpu: bool) -> dist.ProcessGroup | None:
    """NCCL is faster than Gloo, but refuses two processes on one GPU. All must choose alike."""
    suits_nccl = torch.tensor(int(has_own_gpu and dist.is_nccl_available()))
    dist.all_reduce(suits_nccl, dist.ReduceOp.MIN)
    return dist.new_group(backend="nccl") if suits_nccl else None
