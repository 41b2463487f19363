"""The final model of `gnnrun auto`: a weighted mean of its members' calibrated estimates."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from gnnrun.config.models import EnsembleSettings
from gnnrun.config.schema import Config
from gnnrun.data.graph import Graph
from gnnrun.data.splits import NodeSplit
from gnnrun.errors import GnnrunError
from gnnrun.named_classes import require_trust
from gnnrun.results import folders
from gnnrun.results.folders import SeedFolder
from gnnrun.results.records import Progress
from gnnrun.results.reopening import config_of
from gnnrun.training.distributed import Team
from gnnrun.training.learners.base import Fit, Learner
from gnnrun.training.objectives.base import Fitted, Objective
from gnnrun.training.terms import Cutoff


class Member(Protocol):
    """A `Predictor`. That class builds learners, so it is handed in."""

    objective: Objective
    learner: Learner

    def outputs(self, nodes: np.ndarray, shown: np.ndarray) -> Tensor: ...


Build = Callable[[Config, Graph, NodeSplit, torch.device, Fitted], Member]


class Ensemble(Learner):
    def __init__(self, objective: Objective, build: Build) -> None:
        super().__init__(objective)
        self.build = build
        self.home = Path()

    def fit(
        self, folder: SeedFolder, team: Team, report: Callable[[Progress], None], cutoff: Cutoff
    ) -> Fit:
        self.load(folder)
        return Fit()

    def load(self, folder: SeedFolder) -> None:
        self.home = folder.job

    def outputs(self, nodes: np.ndarray, shown: np.ndarray) -> Tensor:
        """One member at a time, so that it takes no more memory than the largest."""
        settings = self.config.model
        assert isinstance(settings, EnsembleSettings)
        mean: Any = 0
        for name, weight in zip(settings.members, settings.weights, strict=True):
            member = restore(self.home / name, self.objective, self.build)
            outputs = member.outputs(nodes, shown)
            mean = mean + weight * member.objective.estimates(outputs, member.objective.fitted)
        return self.objective.outputs_for(mean)


def restore(folder: Path, like: Objective, build: Build) -> Member:
    """The model in a candidate's folder, on the graph, split and device of `like`."""
    result = folders.read_result(folder)
    require_trust(result.config | {"dataset": {}}, trusted=False)  # `auto` names no class itself.
    if not result.runs:
        raise GnnrunError(f"{folder} has lost its model. Restore it, or run auto again.")
    (run,) = result.runs
    member = build(config_of(result, {}), like.graph, like.split, like.device, run.fitted)
    member.learner.load(SeedFolder(folder, run.seed))
    return member
