"""Whether two results differ, and whether one matches a published figure."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev

import numpy as np

from gnnrun.results.records import Published, Run
from gnnrun.results.statistics import independent_scores

SIGNIFICANCE = 0.05
MATCH_POINTS = 0.5
NOISY_POINTS = 1.0
BEYOND_NOISE = 5  # Combined standard errors.
VERDICT_RULE = (
    "A match is within 0.5 points of the published figure, or within two combined standard errors "
    "where that is wider. A cell is inconclusive when our own two standard errors exceed 1 point, "
    "unless its gap is over five combined ones. Errors are taken over splits where splits vary; "
    "where a source gives no spread, ours is used."
)


def tests_against_best(
    best: Sequence[Run], others: Sequence[Sequence[Run]], score: str
) -> list[float | None]:
    """Two-sided paired t-tests with Holm's correction. None where fewer than two pairs exist."""
    reference = independent_scores(best, score)
    raw = [_paired_test(reference, independent_scores(runs, score)) for runs in others]
    ranked = sorted((p, index) for index, p in enumerate(raw) if p is not None)
    adjusted = list(raw)
    highest = 0.0  # Holm's adjusted values never fall as the raw ones rise.
    for rank, (p, index) in enumerate(ranked):
        highest = max(highest, min(1, p * (len(ranked) - rank)))
        adjusted[index] = highest
    return adjusted


def difference(runs: Sequence[Run], reference: Sequence[Run], score: str) -> float:
    """The mean difference over the pairs that the test uses or, without any, over all runs."""
    own, other = independent_scores(runs, score), independent_scores(reference, score)
    if shared := [key for key in own if key in other]:
        return fmean(own[key] - other[key] for key in shared)
    return fmean(own.values()) - fmean(other.values())


def verdict(runs: Sequence[Run], score: str, published: Published) -> str:
    points = [100 * value for value in independent_scores(runs, score).values()]
    is_exact = runs[0].epochs == 0  # Nothing was trained, so no seed could change it.
    if len(points) < 2 and not is_exact:
        return "inconclusive"
    spread = stdev(points) if len(points) > 1 else 0
    own_error = spread / math.sqrt(len(points))
    their_error = published.se
    if their_error is None:
        their_spread = spread if published.std is None else published.std
        their_error = their_spread / math.sqrt(published.n)
    error = math.hypot(own_error, their_error)
    gap = abs(100 * np.mean([getattr(run, score) for run in runs]) - published.mean)
    if 2 * own_error > NOISY_POINTS and gap <= BEYOND_NOISE * error:
        return "inconclusive"
    return "match" if gap <= max(MATCH_POINTS, 2 * error) + 1e-9 else "miss"


def interval(runs: Sequence[Run], score: str) -> float:
    """Half the width of the mean's 95% confidence interval; 0 for a single run."""
    from scipy.special import stdtrit

    values = list(independent_scores(runs, score).values())
    if len(values) < 2:
        return 0
    return float(stdtrit(len(values) - 1, 0.975)) * stdev(values) / math.sqrt(len(values))


def _paired_test(first: dict[object, float], second: dict[object, float]) -> float | None:
    from scipy.special import stdtr

    differences = np.array([value - second[key] for key, value in first.items() if key in second])
    if len(differences) < 2:
        return None
    mean = abs(differences.mean())
    error = differences.std(ddof=1) / math.sqrt(len(differences))
    if error < 1e-12:  # Every pair differs by the same amount, so t is undefined.
        return 1.0 if mean < 1e-12 else 0.0
    return float(2 * stdtr(len(differences) - 1, -mean / error))
