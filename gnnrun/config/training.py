"""The settings of samplers, optimisers, stopping rules and post-processing."""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from gnnrun.config.metrics import Monitor
from gnnrun.config.ranges import (
    Cores,
    Count,
    Depth,
    Fanout,
    NonNegative,
    Normalisation,
    Positive,
    Rate,
    Share,
    Whole,
)
from gnnrun.errors import GnnrunError

NODES_PER_PART = 256  # Under sampler.parts=auto.


@dataclass(frozen=True, kw_only=True)
class Option:
    """A choice that needs no settings beyond its name."""

    name: str


@dataclass(frozen=True, kw_only=True)
class SamplerSettings(Option):
    """The base of every sampler's settings. `sampler=full` uses it as it is."""

    @property
    def edge_budget(self) -> int | None:
        """The most edges that one step of inference may take, or None for no limit."""
        return None


@dataclass(frozen=True, kw_only=True)
class MiniBatchSettings(SamplerSettings):
    """What every sampler but `full` takes."""

    inductive: bool
    eval_edges: Count
    size_keys: ClassVar[str]  # The settings that decide how large a batch is, for messages.

    @property
    def edge_budget(self) -> int | None:
        return self.eval_edges


@dataclass(frozen=True, kw_only=True)
class NeighborSettings(MiniBatchSettings):
    fanouts: Fanout | list[Fanout]
    batch_size: Count
    shuffle: bool
    size_keys: ClassVar[str] = "sampler.batch_size, sampler.fanouts"

    def per_hop(self, hops: int) -> list[int]:
        fanouts = self.fanouts if isinstance(self.fanouts, list) else [self.fanouts] * hops
        if len(fanouts) != hops:
            raise GnnrunError(
                f"sampler.fanouts lists {len(fanouts)} hops but the model takes {hops}. Give one "
                "fan-out per hop, or a single number for all, or change the model's depth."
            )
        if 0 in fanouts:
            raise GnnrunError("A fan-out of 0 samples nothing. Use 1 or more, or -1 for all.")
        return fanouts


@dataclass(frozen=True, kw_only=True)
class ClusterSettings(MiniBatchSettings):
    parts: Count | Literal["auto"]
    parts_per_batch: Count
    size_keys: ClassVar[str] = "sampler.parts_per_batch"

    def parts_for(self, nodes: int) -> int:
        if self.parts == "auto":
            return math.ceil(nodes / NODES_PER_PART)
        if self.parts > nodes:
            raise GnnrunError(
                f"sampler.parts={self.parts} is more than the graph's {nodes:,} nodes. Lower it."
            )
        return self.parts


@dataclass(frozen=True, kw_only=True)
class SaintSettings(MiniBatchSettings):
    roots: Count
    walk_length: Depth
    coverage: Depth
    keep_degrees: bool
    size_keys: ClassVar[str] = "sampler.roots, sampler.walk_length"


@dataclass(frozen=True, kw_only=True)
class OptimizerSettings(Option):
    lr: Positive
    weight_decay: NonNegative | Annotated[list[NonNegative], Meta(min_length=1)]
    decay_biases: bool


@dataclass(frozen=True, kw_only=True)
class PlateauSettings(Option):
    monitor: Monitor
    factor: Rate
    patience: Whole
    min_lr: NonNegative


@dataclass(frozen=True, kw_only=True)
class MonitoredStopping(Option):
    """A rule that follows one validation score."""

    monitor: Monitor | Literal["auto"]
    keep: Literal["best", "last"]


@dataclass(frozen=True, kw_only=True)
class NoStopping(MonitoredStopping):
    """Trains for all the epochs."""


@dataclass(frozen=True, kw_only=True)
class Patience(MonitoredStopping):
    patience: Count


@dataclass(frozen=True, kw_only=True)
class KipfStopping(Option):
    window: Count


@dataclass(frozen=True, kw_only=True)
class GatStopping(Option):
    patience: Count
    select: Literal["both", "val_acc", "val_loss"]


@dataclass(frozen=True, kw_only=True)
class ShchurStopping(Option):
    patience: Count


@dataclass(frozen=True, kw_only=True)
class CorrectAndSmooth(Option):
    steps: Depth
    correct_alpha: Share
    correct_normalize: Normalisation
    smooth_alpha: Share
    smooth_normalize: Normalisation


@dataclass(frozen=True, kw_only=True)
class ResidualSettings(Option):
    steps: Depth


@dataclass(frozen=True, kw_only=True)
class TrainerSettings:
    epochs: Count
    eval_every: Count
    class_weights: bool
    precision: Literal["fp32", "bf16"]
    deterministic: bool
    threads: Cores | Literal["auto"]
    checkpoint_seconds: NonNegative
    save_embeddings: bool
