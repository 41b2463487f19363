"""Which trials are hopeless. A trial is compared with those of lower numbers alone, so the answer
does not depend on which of them ran at the same time."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gnnrun.config.metrics import as_gain
from gnnrun.results.folders import SeedFolder
from gnnrun.results.records import Result
from gnnrun.training.terms import Hurdles

CHECKS = (0.05, 0.1, 0.2, 0.4)  # When a trial is checked, as shares of its epochs.
EARLIEST_CHECK = 5  # In epochs.
FIRST_RUN = 10**9  # Stands for the end of the first run, among the epochs of the checks.
SHARE_KEPT = 1 / 3  # Of the trials that reach a check.
FEWEST_COMPARED = 2


@dataclass
class Trial:
    result: Result
    marks: dict[int, float] = field(default_factory=dict)  # Its best gain by each check.
    is_pruned: bool = False

    @property
    def score(self) -> float | None:
        """The mean validation score, unless it was stopped early or has failed."""
        stat = self.result.summary.get(f"val_{self.result.metric}")
        return stat.mean if stat and self.result.complete and not self.is_pruned else None

    @property
    def gain(self) -> float | None:
        score = self.score
        return None if score is None else as_gain(f"val_{self.result.metric}", score)


def hurdles_after(earlier: Sequence[Trial], watched: str, epochs: int) -> Hurdles:
    """What the first run of a trial must reach by each check."""
    heights = {epoch: _height(earlier, epoch) for epoch in _checks(epochs)}
    return Hurdles(watched, heights)


def judge(result: Result, hurdles: Hurdles, earlier: Sequence[Trial], has_more_runs: bool) -> Trial:
    """A trial after its first run. It earns its other runs by how that one ended."""
    trial = Trial(result)
    if not result.runs or result.runs[0].seed != result.seeds[0]:
        return trial
    run = result.runs[0]
    history = SeedFolder(Path(result.folder), run.seed).read_history()
    for epoch, height in hurdles.heights.items():
        best = hurdles.best_of(history.get(hurdles.score, np.array([]))[:epoch].tolist())
        if best is not None:
            trial.marks[epoch] = best
            if best < height and run.epochs > epoch:
                trial.is_pruned = True
                return trial
    score = f"val_{result.metric}"
    if has_more_runs and getattr(run, score) is not None:
        trial.marks[FIRST_RUN] = as_gain(score, getattr(run, score))
        trial.is_pruned = trial.marks[FIRST_RUN] < _height(earlier, FIRST_RUN)
    return trial


def _checks(epochs: int) -> list[int]:
    checks = (round(share * epochs) for share in CHECKS)
    return [epoch for epoch in checks if epoch >= EARLIEST_CHECK]


def _height(earlier: Sequence[Trial], check: int) -> float:
    marks = [trial.marks[check] for trial in earlier if check in trial.marks]
    if len(marks) < FEWEST_COMPARED:
        return -np.inf
    return float(np.quantile(marks, 1 - SHARE_KEPT))
