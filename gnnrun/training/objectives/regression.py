"""An amount for each node."""

import math
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.config.schema import Config
from gnnrun.data.graph import UNLABELLED, Graph, spread_rows
from gnnrun.data.scaling import is_flattened
from gnnrun.data.splits import NodeSplit
from gnnrun.training import metrics
from gnnrun.training.objectives.base import Fitted, Objective

PLOTTED_NODES = 300
MAD_TO_STD = 1.4826


class Regression(Objective):
    """The network learns (squash(amount) - mean) / std. Squashing is `asinh((amount - origin) /
    unit)`, which is linear near the origin and logarithmic far from it. Only a long tail needs it.

    `fitted` holds the `scale`, the `fences` at which outliers are cut off, any `floor`, any
    `squash` with its `range`, and any `growth` to undo its bias.
    """

    def __init__(
        self, config: Config, graph: Graph, split: NodeSplit, device: torch.device, fitted: Fitted
    ) -> None:
        super().__init__(config, graph, split, device, fitted)
        if not fitted:
            self._fit_scale(graph.truth[split.train, 0])
        # The mean of a squashed amount is too low, unless errors are taken about the median.
        self.calibrates &= "squash" in self.fitted and config.metric != "mae"
        self.calibrates &= config.postprocess.name == "none"  # Residuals have corrected it already.

    def _fit_scale(self, amounts: np.ndarray) -> None:
        if is_flattened(_within(amounts, _fences(amounts))):
            # An amount that is never negative is squashed from 0, so that ratios become distances.
            origin = 0.0 if amounts.min() >= 0 else float(np.median(amounts))
            distances = abs(amounts - origin)
            unit = float(np.quantile(distances[distances > 0], 0.1 if origin == 0 else 0.5))
            self.fitted["squash"] = [origin, unit]
        squashed = self._squashed(amounts)
        self.fitted["fences"] = _fences(squashed)
        squashed = _within(squashed, self.fitted["fences"])
        self.fitted["scale"] = [float(squashed.mean()), float(squashed.std()) or 1.0]
        if "squash" in self.fitted:
            self.fitted["range"] = [float(squashed.min()), float(squashed.max())]
        if amounts.min() >= 0:
            self.fitted["floor"] = [0.0]

    def _squashed(self, amounts: np.ndarray) -> np.ndarray:
        if "squash" not in self.fitted:
            return amounts
        origin, unit = self.fitted["squash"]
        return np.arcsinh((amounts - origin) / unit)

    def _scaled(self, amounts: np.ndarray) -> np.ndarray:
        mean, std = self.fitted["scale"]
        return ((_within(self._squashed(amounts), self.fitted["fences"]) - mean) / std).astype(
            np.float32
        )

    def goals(self) -> np.ndarray:
        return self._scaled(self.graph.truth) * (self.graph.labels != UNLABELLED)[:, None]

    def loss(self, outputs: Tensor, goals: Tensor) -> Tensor:
        return F.mse_loss(outputs.float(), goals)

    def node_losses(self, outputs: Tensor, goals: Tensor) -> Tensor:
        return F.mse_loss(outputs.float(), goals, reduction="none").mean(1)

    def final_loss(self, outputs: Tensor, truth: np.ndarray) -> float:
        return self.loss(outputs, torch.from_numpy(self._scaled(truth))).item()

    def fit_validation(self, outputs: Tensor, truth: np.ndarray, quickly: bool = False) -> Fitted:
        """With normal errors of spread s, the mean of sinh is exp(s²/2) times sinh of the mean.
        That is the most growth, as less often fits the largest amounts better."""
        errors = (self._scaled(truth) - outputs.numpy()) * self.fitted["scale"][1]
        spread = MAD_TO_STD * float(np.median(abs(errors)))
        origin = self.fitted["squash"][0]
        plain = self.estimates(outputs, self.fitted | {"growth": [1]}) - origin
        least_squares = np.sum(plain * (truth - origin)) / max(np.sum(plain**2), 1e-300)
        return {"growth": [float(np.clip(least_squares, 1, math.exp(min(spread, 3) ** 2 / 2)))]}

    def estimates(self, outputs: Tensor, fitted: Fitted) -> np.ndarray:
        mean, std = fitted["scale"]
        squashed = outputs.double().numpy() * std + mean
        if "squash" not in fitted:
            return np.maximum(squashed, fitted.get("floor", -np.inf))
        origin, unit = fitted["squash"]
        (growth,) = fitted.get("growth", [1])
        return origin + unit * growth * np.sinh(squashed.clip(*fitted["range"]))

    def outputs_for(self, estimates: np.ndarray) -> Tensor:
        return torch.from_numpy(self._scaled(estimates))

    def decide(self, estimates: np.ndarray, fitted: Fitted) -> np.ndarray:
        return estimates

    def scores(self, predicted: np.ndarray, truth: np.ndarray) -> dict[str, float]:
        return metrics.errors(predicted, truth)

    def baseline(self, truth: np.ndarray) -> dict[str, float]:
        return self.scores(np.full(truth.shape, self.graph.truth[self.split.train].mean()), truth)

    def details(self, outputs: Tensor, truth: np.ndarray, nodes: np.ndarray) -> dict[str, Any]:
        pairs = np.hstack([truth, self.predict(outputs, self.fitted)])
        return {
            "curves": {"predicted": metrics.points(pairs[spread_rows(len(pairs), PLOTTED_NODES)])}
        }

    def columns(self, estimates: np.ndarray, fitted: Fitted) -> dict[str, np.ndarray]:
        return {"predicted": estimates[:, 0]}

    def as_cells(self, truth: np.ndarray, is_known: np.ndarray) -> np.ndarray:
        return np.where(is_known, truth[:, 0], np.nan)


def _within(values: np.ndarray, bounds: list[float]) -> np.ndarray:
    return values.clip(bounds[0], bounds[1])


def _fences(values: np.ndarray) -> list[float]:
    """Half the bulk's range beyond it on each side, or the whole range if the bulk is one value."""
    low, high = np.quantile(values, [0.02, 0.98], method="nearest").tolist()
    if low == high:
        return [float(values.min()), float(values.max())]
    return [low - (high - low) / 2, high + (high - low) / 2]
