"""Whether a job that was trained again gives the numbers that it gave before."""

import math
from dataclasses import dataclass

from gnnrun.config.metrics import METRICS
from gnnrun.results import comparison
from gnnrun.results.records import Result

ROUNDING = 1e-6
CLOSE = comparison.MATCH_POINTS / 100  # For an error, it is a share of the stored one.
FEWEST_TO_TEST = 5  # With fewer seeds, hardly any difference would be significant.
IDENTICAL, AGREES, DIFFERS, FAILED = "identical", "agrees", "differs", "failed"


@dataclass(frozen=True)
class Pair:
    stored: Result
    again: Result

    @property
    def score(self) -> str:
        """The one that tables show or, if the test nodes do not define it, the first they do."""
        names = (f"test_{metric}" for metric in (self.stored.metric, *METRICS))
        return next(name for name in names if name in self.stored.summary)

    @property
    def gap(self) -> float:
        return self.again.summary[self.score].mean - self.stored.summary[self.score].mean

    @property
    def verdict(self) -> str:
        """Another processor rounds differently, and training then drifts as if by another seed."""
        stored, again, score = self.stored, self.again, self.score
        if not again.complete or score not in again.summary:
            return FAILED
        if _are_identical(stored, again, score):
            return IDENTICAL
        is_error = METRICS[score.removeprefix("test_")].is_error
        if abs(self.gap) <= CLOSE * (stored.summary[score].mean if is_error else 1):
            return AGREES
        (p_value,) = comparison.tests_against_best(stored.runs, [again.runs], score)
        is_noise = p_value is not None and p_value >= comparison.SIGNIFICANCE
        is_testable = len(stored.runs) >= FEWEST_TO_TEST and _has_its_runs_mean(stored, score)
        return AGREES if is_noise and is_testable else DIFFERS


def _are_identical(stored: Result, again: Result, score: str) -> bool:
    seeds = zip(stored.runs, again.runs, strict=True)
    same_runs = all(_is_same(getattr(old, score), getattr(new, score)) for old, new in seeds)
    return same_runs and _is_same(stored.summary[score].mean, again.summary[score].mean)


def _has_its_runs_mean(result: Result, score: str) -> bool:
    """A table shows the summary, and the test goes by the runs."""
    values = [value for run in result.runs if (value := getattr(run, score)) is not None]
    return _is_same(result.summary[score].mean, sum(values) / len(values))


def _is_same(first: float | None, second: float | None) -> bool:
    if first is None or second is None:
        return first is second
    return math.isclose(first, second, rel_tol=ROUNDING, abs_tol=1e-12)
