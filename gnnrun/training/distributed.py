"""Data-parallel training under `torchrun`. A lone process is a team of one."""

import os
from collections.abc import Iterator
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
        return nn.parallel.DistributedDataParallel(model) if self.size > 1 else model


@contextmanager
def joined_team(use_gpus: bool) -> Iterator[Team]:
    """Join the process group that `torchrun` describes in the environment."""
    names = ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE")
    dist.init_process_group("cpu:gloo,cuda:nccl" if use_gpus else "gloo")
    try:
        yield Team(*(int(os.environ[name]) for name in names))
    finally:
        dist.destroy_process_group()
