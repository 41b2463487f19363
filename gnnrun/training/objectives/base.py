"""What the loop, scoring and `predict` ask of a task, so that none of them asks which it is.

A learner gives *outputs*. Those become *estimates*, which are probabilities or amounts and can be
averaged over seeds, and those become *predictions*.
"""

import math
from collections.abc import Collection
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnrun.config.schema import Config
from gnnrun.data.graph import Graph
from gnnrun.data.splits import NodeSplit

Fitted = dict[str, list[float]]  # Stored with each seed.
FOLDS = 5
RESAMPLES, RESAMPLED_NODES = 200, 2000
FEWEST_TO_FIT = 20  # Validation nodes.


class Objective:
    """Its graph has no label outside the split's training and validation nodes."""

    def __init__(
        self, config: Config, graph: Graph, split: NodeSplit, device: torch.device, fitted: Fitted
    ) -> None:
        self.config = config
        self.graph = graph
        self.split = split
        self.device = device
        self.fitted = dict(fitted)
        self.calibrates = config.calibrate is True and len(split.val) >= FEWEST_TO_FIT

    def goals(self) -> np.ndarray:
        """What the loss compares each node's outputs with."""
        raise NotImplementedError

    def node_weights(self) -> np.ndarray:
        """How much each node counts in the loss."""
        return np.ones(self.graph.num_nodes, np.float32)

    def loss(self, outputs: Tensor, goals: Tensor) -> Tensor:
        """The mean over the nodes."""
        raise NotImplementedError

    def node_losses(self, outputs: Tensor, goals: Tensor) -> Tensor:
        """Each node's own. `loss` is their mean under `node_weights`."""
        raise NotImplementedError

    def weighted_loss(self, outputs: Tensor, goals: Tensor, weights: Tensor | None) -> Tensor:
        """The mean under `weights` that sum to 1, in place of `node_weights`."""
        if weights is None:
            return self.loss(outputs, goals)
        return (self.node_losses(outputs, goals) * weights).sum()

    def final_loss(self, outputs: Tensor, truth: np.ndarray) -> float:
        """As `loss`, without weights, on the CPU, and for labels that the graph may hide."""
        raise NotImplementedError

    def totals(self, outputs: Tensor, goals: Tensor) -> dict[str, Tensor]:
        """Sums over the nodes for the history, which are cheap and stay on the device."""
        return {}

    def from_mean_goals(self, means: Tensor) -> Tensor:
        """The outputs that stand for weighted means of some nodes' goals."""
        return means

    def fit_validation(self, outputs: Tensor, truth: np.ndarray, quickly: bool = False) -> Fitted:
        """Calibration and thresholds or, `quickly`, only what the predictions depend on."""
        raise NotImplementedError

    def estimates(self, outputs: Tensor, fitted: Fitted) -> np.ndarray:
        raise NotImplementedError

    def outputs_for(self, estimates: np.ndarray) -> Tensor:
        """The outputs that give these estimates before any calibration."""
        raise NotImplementedError

    def decide(self, estimates: np.ndarray, fitted: Fitted) -> np.ndarray:
        """Predictions, in the form of `Graph.truth`."""
        raise NotImplementedError

    def scores(self, predicted: np.ndarray, truth: np.ndarray) -> dict[str, float]:
        """The metrics that judge predictions."""
        raise NotImplementedError

    def ranking_scores(self, outputs: Tensor, truth: np.ndarray) -> dict[str, float]:
        """The metrics that judge how the nodes are ordered."""
        return {}

    def baseline(self, truth: np.ndarray) -> dict[str, float]:
        """The scores of the best guess that is the same for every node."""
        raise NotImplementedError

    def details(self, outputs: Tensor, truth: np.ndarray, nodes: np.ndarray) -> dict[str, Any]:
        """The further fields of a `Run`, for its test nodes."""
        raise NotImplementedError

    def columns(self, estimates: np.ndarray, fitted: Fitted) -> dict[str, np.ndarray]:
        """Those of a file of predictions, from `predicted` on."""
        raise NotImplementedError

    def as_cells(self, truth: np.ndarray, is_known: np.ndarray) -> np.ndarray:
        """Labels or predictions as a column of such a file."""
        raise NotImplementedError

    def predict(self, outputs: Tensor, fitted: Fitted) -> np.ndarray:
        return self.decide(self.estimates(outputs, fitted), fitted)

    def scores_of_estimates(
        self, estimates: np.ndarray, fitted: Fitted, truth: np.ndarray
    ) -> dict[str, float]:
        outputs = torch.from_numpy(estimates).clamp(min=1e-30).log()  # It keeps their order.
        return self.scores(self.decide(estimates, fitted), truth) | self.ranking_scores(
            outputs, truth
        )

    def metric_of(self, outputs: Tensor, truth: np.ndarray) -> float | None:
        """The config's metric, if these nodes define it."""
        if self.config.metric in ("auc", "ap"):
            return self.ranking_scores(outputs, truth).get(self.config.metric)
        return self.scores(self.predict(outputs, self.fitted), truth).get(self.config.metric)

    def margin(self, outputs: Tensor, truth: np.ndarray) -> float | None:
        """Half the metric's 95% interval, by the bootstrap. A sample stands for many nodes."""
        size = min(len(truth), RESAMPLED_NODES)
        samples = np.random.default_rng(0).integers(len(truth), size=(RESAMPLES, size))
        scores = [self.metric_of(outputs[torch.from_numpy(rows)], truth[rows]) for rows in samples]
        defined = [score for score in scores if score is not None]
        return 1.96 * float(np.std(defined)) * math.sqrt(size / len(truth)) if defined else None

    def val_predictions(self, outputs: Tensor, quickly: bool = False) -> np.ndarray:
        """Each fold is predicted under what the others fit, so no node is scored on its own fit."""
        if not self.calibrates:
            return self.predict(outputs, self.fitted)
        truth = self.graph.truth[self.split.val]
        predicted = np.empty_like(truth)
        folds = np.random.default_rng(0).permutation(len(truth)) % (2 if quickly else FOLDS)
        for fold in np.unique(folds):
            inside = folds == fold
            rows = torch.from_numpy(inside)
            fitted = self.fitted | self.fit_validation(outputs[~rows], truth[~inside], quickly)
            predicted[inside] = self.predict(outputs[rows], fitted)
        return predicted

    def watched(self, outputs: Tensor, names: Collection[str]) -> dict[str, float]:
        """The metrics in `names`, for the validation nodes during training."""
        scores: dict[str, float] = {}
        truth = self.graph.truth[self.split.val]
        if not {"auc", "ap"}.isdisjoint(names):
            scores |= self.ranking_scores(outputs.cpu(), truth)
        if not {"auc", "ap"}.issuperset(names):
            scores |= self.scores(self.val_predictions(outputs.float().cpu(), quickly=True), truth)
        return {name: value for name, value in scores.items() if name in names}
