"""How much each candidate counts in the final model (Caruana et al. 2004)."""

import math
from collections.abc import Sequence

import numpy as np

from gnnrun.data.graph import spread_rows

BAGS, STEPS, MOST_MEMBERS = 30, 20, 10
LEAST_WEIGHT = 0.03
MOST_VALUES = 1_000_000


def weigh(estimates: Sequence[np.ndarray], truth: np.ndarray) -> np.ndarray:
    """Weights that sum to 1, from the candidates' estimates for the validation nodes.

    Members are added greedily by squared error, which for probabilities is the Brier score. That
    is done on many resamples of the nodes and the candidates, so few labels are not overfitted.
    """
    width = estimates[0].shape[1]
    rows = spread_rows(len(truth), max(1000, MOST_VALUES // width // 10))
    wanted = truth[rows] if truth.ndim == 2 else truth[rows, None] == np.arange(width)
    errors = np.array([each[rows] - wanted for each in estimates], np.float64)
    rng = np.random.default_rng(0)
    weights = np.zeros(len(estimates))
    for _ in range(BAGS):
        offered = rng.permutation(len(estimates))[: math.ceil(0.7 * len(estimates))]
        sample = errors[offered][:, rng.integers(len(rows), size=len(rows))].reshape(
            len(offered), -1
        )
        weights[offered] += _greedy(sample @ sample.T)
    weights[np.argsort(-weights, kind="stable")[MOST_MEMBERS:]] = 0
    weights[weights < LEAST_WEIGHT * weights.sum()] = 0
    return weights / weights.sum()


def _greedy(products: np.ndarray) -> np.ndarray:
    """The squared error of a mean with weights w is w·Pw, where P holds the errors' products."""
    counts = np.zeros(len(products))
    best, least = counts, math.inf
    for step in range(1, STEPS + 1):
        counts[np.argmin(2 * products @ counts + products.diagonal())] += 1
        weights = counts / step
        if (error := weights @ products @ weights) < least:
            best, least = weights, error
    return best
