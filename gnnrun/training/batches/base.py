"""What the training loop asks of a sampler."""

import importlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from gnnrun.config.schema import Config
from gnnrun.data.graph import Graph
from gnnrun.data.splits import NodeSplit
from gnnrun.models.base import Model
from gnnrun.sampling.blocks import Batch, DeviceGraph
from gnnrun.training.distributed import Team


@dataclass
class Step:
    batch: Batch
    share: float = 1  # Scales the mean loss, so that a team's average is the whole batch's mean.
    number: int = 1
    total: int = 1
    repeats: bool = False  # Whether it is an epoch's only step, and the same in every epoch.
    loss_weights: Tensor | None = None  # Each target's in the mean loss, if not the objective's.


@dataclass(frozen=True)
class Setup:
    """Everything that a sampler may build its batches from."""

    config: Config
    model: Model
    graph: Graph
    placed: DeviceGraph  # The model's propagation matrix over the whole graph, and the features.
    split: NodeSplit
    node_weights: np.ndarray  # How much each node counts in the loss.
    team: Team


class EpochSteps(Protocol):
    def steps(self, targets: np.ndarray) -> Iterator[Step]:
        """One epoch over `targets`, which are sorted training nodes."""


def epoch_generator() -> np.random.Generator:
    """It follows from torch's state, which the loop derives from the seed and the epoch."""
    return np.random.default_rng(int(torch.randint(2**62, ())))


def batches_for(setup: Setup) -> EpochSteps:
    module = importlib.import_module(f"gnnrun.training.batches.{setup.config.sampler.name}")
    return module.Batches(setup)
