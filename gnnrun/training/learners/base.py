"""What scoring and prediction ask of anything that learns."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from gnnrun.errors import GnnrunError
from gnnrun.results.folders import SeedFolder
from gnnrun.results.records import Progress
from gnnrun.training.distributed import Team
from gnnrun.training.objectives.base import Objective
from gnnrun.training.terms import Cutoff


@dataclass(frozen=True)
class Fit:
    """What a run records about its training. It is all zeros for a learner that does not train."""

    epochs: int = 0
    best_epoch: int = 0
    parameters: int = 0
    train_seconds: float = 0
    first_epoch_seconds: float = 0


class Learner:
    """It learns an objective, whose graph has no test label."""

    def __init__(self, objective: Objective) -> None:
        self.objective = objective
        self.config = objective.config
        self.graph = objective.graph
        self.split = objective.split
        self.device = objective.device

    def fit(
        self, folder: SeedFolder, team: Team, report: Callable[[Progress], None], cutoff: Cutoff
    ) -> Fit:
        """Learn until done or cut off. The team's leader stores what `load` needs."""
        return Fit()

    def load(self, folder: SeedFolder) -> None:
        """Take up what `fit` stored."""

    def outputs(self, nodes: np.ndarray, shown: np.ndarray) -> Tensor:
        """For sorted `nodes`. A learner that takes labels as input may read those of `shown`."""
        raise NotImplementedError

    def embeddings(self, nodes: np.ndarray, shown: np.ndarray) -> Tensor:
        raise GnnrunError(f"model={self.config.model.name} learns no embeddings.")
