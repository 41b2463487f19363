"""Fitting probabilities and decision thresholds to validation nodes."""

import math

import numpy as np

from gnnrun.data.graph import spread_rows
from gnnrun.training.metrics import counts_by_threshold

MOST_VALUES = 200_000
SLOPES = (0.02, 50)  # A slope above 0 keeps the order of the nodes.


def platt(logits: np.ndarray, is_positive: np.ndarray) -> list[float]:
    """The slope and shift under which the logits give true rates (Platt 1999). His softened
    labels keep the slope finite where the nodes are all ordered rightly."""
    from scipy.optimize import minimize
    from scipy.special import expit

    rows = spread_rows(len(logits), MOST_VALUES)
    logits, is_positive = logits[rows].astype(np.float64), is_positive[rows]
    positives = is_positive.sum()
    soft = np.where(is_positive, (positives + 1) / (positives + 2), 1 / (len(rows) - positives + 2))

    def loss_and_gradient(line: np.ndarray) -> tuple[float, np.ndarray]:
        shifted = line[0] * logits + line[1]
        error = expit(shifted) - soft
        loss = np.mean(np.logaddexp(0, shifted) - soft * shifted)
        return loss, np.array([np.mean(error * logits), error.mean()])

    return minimize(loss_and_gradient, [1, 0], jac=True, bounds=[SLOPES, (None, None)]).x.tolist()


def inverse_temperature(logits: np.ndarray, labels: np.ndarray) -> float:
    """The factor on the logits of several classes that gives true rates (Guo et al. 2017)."""
    from scipy.optimize import minimize_scalar
    from scipy.special import log_softmax

    rows = spread_rows(len(logits), max(1000, MOST_VALUES // logits.shape[1]))
    logits, labels = logits[rows], labels[rows]
    doubt = 1 / (len(rows) + 2)  # As Platt's, it keeps the factor finite.

    def loss(log_factor: float) -> float:
        logs = log_softmax(math.exp(log_factor) * logits, axis=1)
        return -(1 - doubt) * logs[np.arange(len(rows)), labels].mean() - doubt * logs.mean()

    return math.exp(minimize_scalar(loss, bounds=np.log(SLOPES), options={"xatol": 0.01}).x)


def best_threshold(chances: np.ndarray, is_positive: np.ndarray, both_sides: bool) -> float:
    """The one with the best F1 of the positives or, on `both_sides`, the best macro-F1."""
    rows = spread_rows(len(chances), MOST_VALUES)
    hits, claimed, levels = counts_by_threshold(chances[rows], is_positive[rows])
    positives, total = hits[-1], claimed[-1]
    if positives in (0, total) or len(levels) == 1:
        return 0.5
    f1 = 2 * hits / (claimed + positives)
    if both_sides:
        f1 += 2 * (total - claimed - positives + hits) / (2 * total - claimed - positives)
    best = int(f1[:-1].argmax())
    return float(levels[best] + levels[best + 1]) / 2
