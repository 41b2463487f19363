"""Any number of labels for each node."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.training import metrics
from gnnrun.training.objectives import calibration
from gnnrun.training.objectives.base import Fitted, Objective

FEWEST_POSITIVES = 10  # On validation nodes, for a label to get a threshold of its own.


class Multilabel(Objective):
    """`fitted` may hold one `line` for all the logits, and a threshold for each label."""

    def goals(self) -> np.ndarray:
        return self.graph.truth.astype(np.float32)

    def loss(self, outputs: Tensor, goals: Tensor) -> Tensor:
        # Summed over the labels, so that weight decay weighs as much as it does with classes.
        total = F.binary_cross_entropy_with_logits(outputs.float(), goals, reduction="sum")
        return total / len(goals)

    def node_losses(self, outputs: Tensor, goals: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(outputs.float(), goals, reduction="none").sum(1)

    def final_loss(self, outputs: Tensor, truth: np.ndarray) -> float:
        return self.loss(outputs, torch.from_numpy(truth).float()).item()

    def from_mean_goals(self, means: Tensor) -> Tensor:
        return means.logit(eps=1e-6)

    def fit_validation(self, outputs: Tensor, truth: np.ndarray, quickly: bool = False) -> Fitted:
        fitted = (
            {} if quickly else {"line": calibration.platt(outputs.numpy().ravel(), truth.ravel())}
        )
        chances = self.estimates(outputs, fitted)
        shared = calibration.best_threshold(chances.ravel(), truth.ravel(), both_sides=False)
        thresholds = [shared] * truth.shape[1]
        if self.config.metric == "f1":  # Each label counts alike, so each is tuned alone.
            for label in np.flatnonzero(truth.sum(axis=0) >= FEWEST_POSITIVES):
                own = chances[:, label], truth[:, label]
                thresholds[label] = calibration.best_threshold(*own, both_sides=False)
        return fitted | {"thresholds": thresholds}

    def estimates(self, outputs: Tensor, fitted: Fitted) -> np.ndarray:
        slope, shift = fitted.get("line", [1, 0])
        return (slope * outputs + shift).sigmoid().numpy()

    def outputs_for(self, estimates: np.ndarray) -> Tensor:
        return self.from_mean_goals(torch.from_numpy(estimates).float())

    def decide(self, estimates: np.ndarray, fitted: Fitted) -> np.ndarray:
        return estimates >= np.array(fitted.get("thresholds", 0.5))

    def scores(self, predicted: np.ndarray, truth: np.ndarray) -> dict[str, float]:
        return metrics.f1_scores(metrics.label_counts(predicted, truth))

    def ranking_scores(self, outputs: Tensor, truth: np.ndarray) -> dict[str, float]:
        return metrics.ranking_scores(zip(outputs.float().numpy().T, truth.T, strict=True))

    def baseline(self, truth: np.ndarray) -> dict[str, float]:
        """Every node gets the commonest labels, as many as score best on the training nodes."""
        rates = self.graph.truth[self.split.train].mean(axis=0)
        ordered = np.sort(rates)[::-1]
        f1 = ordered.cumsum() / (np.arange(1, len(rates) + 1) + rates.sum())
        guess = np.broadcast_to(rates >= ordered[f1.argmax()], truth.shape)
        return self.scores(guess, truth) | metrics.blind_ranking_scores(truth.mean(axis=0))

    def details(self, outputs: Tensor, truth: np.ndarray, nodes: np.ndarray) -> dict[str, Any]:
        chances = self.estimates(outputs, self.fitted)
        counts = metrics.label_counts(self.decide(chances, self.fitted), truth)
        return {
            "by_label": [tuple(each) for each in counts.T.tolist()],
            "curves": metrics.probability_curves(chances.ravel(), truth.ravel()),
        }

    def columns(self, estimates: np.ndarray, fitted: Fitted) -> dict[str, np.ndarray]:
        predicted = self.as_cells(self.decide(estimates, fitted), np.ones(len(estimates), bool))
        chances = {f"p_{name}": estimates[:, i] for i, name in enumerate(self.graph.classes)}
        return {"predicted": predicted, **chances}

    def as_cells(self, truth: np.ndarray, is_known: np.ndarray) -> np.ndarray:
        separator = getattr(self.config.dataset, "label_separator", None) or next(
            sign
            for sign in (";", "|", "\t")
            if not any(sign in name for name in self.graph.classes)
        )
        names = np.array(self.graph.classes, object)
        packed = np.packbits(truth, axis=1)  # Few sets of labels occur, so each is written once.
        keys = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}")[:, 0]
        _, first, which = np.unique(keys, return_index=True, return_inverse=True)
        texts = np.array([separator.join(names[row]) or "[]" for row in truth[first]], object)
        return np.where(is_known, texts[which], "")
