"""One class for each node."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.config.schema import Config
from gnnrun.data.graph import Graph
from gnnrun.data.splits import NodeSplit
from gnnrun.ops.sparse import to_device
from gnnrun.results.statistics import class_counts
from gnnrun.training import metrics
from gnnrun.training.objectives import calibration
from gnnrun.training.objectives.base import Fitted, Objective

ABSENT_WEIGHT = 1e-12  # Not 0, under which a loss over such nodes alone would be undefined.
LEANINGS = np.linspace(0, 1, 11)  # From the likeliest class to that which most exceeds its share.
FEW_CLASSES = 100


class Classification(Objective):
    """`fitted` may hold a `slope` and `shifts` for the logits, and `cutoffs`: the prediction is the
    class whose probability is the largest multiple of its cutoff."""

    def __init__(
        self, config: Config, graph: Graph, split: NodeSplit, device: torch.device, fitted: Fitted
    ) -> None:
        super().__init__(config, graph, split, device, fitted)
        self.calibrates &= len(np.unique(graph.labels[split.val])) > 1

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.graph.labels[self.split.train], minlength=len(self.graph.classes))

    @cached_property
    def weights(self) -> np.ndarray:
        counts = self.counts
        if not self.config.trainer.class_weights:
            return np.ones(len(counts), np.float32)
        weights = counts.sum() / np.count_nonzero(counts) / np.maximum(counts, 1)
        # A class that no training node has cannot be learnt, so it must not choose the epoch.
        return np.where(counts > 0, weights, ABSENT_WEIGHT).astype(np.float32)

    @cached_property
    def _weights_on_device(self) -> Tensor | None:
        return to_device(self.weights, self.device) if self.config.trainer.class_weights else None

    @property
    def positive(self) -> int:
        """Of two classes, the rarer in training."""
        return int(self.counts[1] <= self.counts[0])

    def goals(self) -> np.ndarray:
        return self.graph.labels

    def node_weights(self) -> np.ndarray:
        return self.weights[self.graph.labels]

    def loss(self, outputs: Tensor, goals: Tensor) -> Tensor:
        return mean_loss(outputs, goals, self._weights_on_device)

    def node_losses(self, outputs: Tensor, goals: Tensor) -> Tensor:
        return F.cross_entropy(outputs.float(), goals, reduction="none")

    def final_loss(self, outputs: Tensor, truth: np.ndarray) -> float:
        return mean_loss(outputs, torch.from_numpy(truth), None).item()

    def totals(self, outputs: Tensor, goals: Tensor) -> dict[str, Tensor]:
        return {"acc": (predictions(outputs) == goals).sum()}

    def fit_validation(self, outputs: Tensor, truth: np.ndarray, quickly: bool = False) -> Fitted:
        # Class weights multiply each class's odds by its weight, and this undoes that.
        shifts = -np.log(np.where(self.counts > 0, self.weights, 1), dtype=np.float64)
        logits, slope = outputs.numpy(), 1.0
        is_binary = len(self.counts) == 2
        if is_binary and not quickly:
            slope, shift = calibration.platt(logits[:, 1] - logits[:, 0], truth == 1)
            shifts = np.array([0, shift / slope])
        elif not quickly:
            slope = calibration.inverse_temperature(logits + shifts, truth)
        fitted = {"slope": [slope], "shifts": shifts.tolist()}
        if self.config.metric in ("acc", "micro_f1") and not self.config.trainer.class_weights:
            return fitted
        chances = self.estimates(outputs, fitted)
        if is_binary:
            threshold = calibration.best_threshold(chances[:, 1], truth == 1, both_sides=True)
            return fitted | {"cutoffs": [1 - threshold, threshold]}
        shares = np.where(self.counts > 0, self.counts / self.counts.max(), 1)
        options = [fitted | {"cutoffs": (shares**leaning).tolist()} for leaning in LEANINGS]
        return max(options, key=lambda each: self.scores(self.decide(chances, each), truth)["f1"])

    def estimates(self, outputs: Tensor, fitted: Fitted) -> np.ndarray:
        if "slope" in fitted:
            outputs = (outputs + torch.tensor(fitted["shifts"])) * fitted["slope"][0]
        return outputs.softmax(dim=1).numpy()

    def outputs_for(self, estimates: np.ndarray) -> Tensor:
        return torch.from_numpy(estimates).float().clamp(min=1e-12).log()

    def predict(self, outputs: Tensor, fitted: Fitted) -> np.ndarray:
        return super().predict(outputs, fitted) if fitted else predictions(outputs).numpy()

    def decide(self, estimates: np.ndarray, fitted: Fitted) -> np.ndarray:
        if "cutoffs" in fitted:
            estimates = estimates / np.maximum(fitted["cutoffs"], 1e-30)
        return estimates.argmax(axis=1)

    def scores(self, predicted: np.ndarray, truth: np.ndarray) -> dict[str, float]:
        classes = len(self.counts) + 1  # The last stands for any that the model does not know.
        counts = class_counts(metrics.confusion(predicted, truth % classes, classes), classes)
        accuracy = int((predicted == truth).sum()) / len(truth)
        return {"acc": accuracy, **metrics.f1_scores(counts)}

    def ranking_scores(self, outputs: Tensor, truth: np.ndarray) -> dict[str, float]:
        """Each class against the rest or, of two, the rarer one."""
        is_small = len(self.counts) <= FEW_CLASSES
        logs = (outputs.double() if is_small else outputs).log_softmax(dim=1).numpy()
        classes = (
            [self.positive] if len(self.counts) == 2 else np.unique(truth[truth >= 0]).tolist()
        )
        return metrics.ranking_scores((logs[:, each], truth == each) for each in classes)

    def baseline(self, truth: np.ndarray) -> dict[str, float]:
        classes = [self.positive] if len(self.counts) == 2 else np.unique(truth).tolist()
        ranking = metrics.blind_ranking_scores(
            np.bincount(truth, minlength=2)[classes] / len(truth)
        )
        return self.scores(np.full(len(truth), self.counts.argmax()), truth) | ranking

    def details(self, outputs: Tensor, truth: np.ndarray, nodes: np.ndarray) -> dict[str, Any]:
        predicted = self.predict(outputs, self.fitted)
        details = {
            "majority_acc": float(np.mean(truth == self.counts.argmax())),
            "confusion": metrics.confusion(predicted, truth, len(self.counts)),
            "by_degree": metrics.by_degree(predicted == truth, self.graph.degrees[nodes]),
        }
        if len(self.counts) == 2:
            chances = self.estimates(outputs, self.fitted)[:, self.positive]
            details["curves"] = metrics.probability_curves(chances, truth == self.positive)
        elif self.calibrates:
            confidence = self.estimates(outputs, self.fitted)[np.arange(len(truth)), predicted]
            curves = metrics.probability_curves(confidence, predicted == truth)
            details["curves"] = {"reliability": curves["reliability"]}
        return details

    def columns(self, estimates: np.ndarray, fitted: Fitted) -> dict[str, np.ndarray]:
        predicted, names = self.decide(estimates, fitted), self.graph.classes
        return {
            "predicted": np.array(names, object)[predicted],
            "confidence": estimates[np.arange(len(estimates)), predicted],
            **{f"p_{name}": estimates[:, index] for index, name in enumerate(names)},
        }

    def as_cells(self, truth: np.ndarray, is_known: np.ndarray) -> np.ndarray:
        return np.where(is_known, np.array(self.graph.classes, object)[truth], "")


def mean_loss(logits: Tensor, labels: Tensor, class_weights: Tensor | None) -> Tensor:
    if logits.is_cpu and logits.shape[1] < 16 and len(logits) >= 10_000:
        # Short rows do not vectorise: with the classes first, softmax is five times faster.
        logits, labels = logits.T[None], labels[None]
    return F.cross_entropy(logits.float(), labels, class_weights)


def predictions(logits: Tensor) -> Tensor:
    return logits.max(dim=1).indices  # Several times faster than argmax on short rows.
