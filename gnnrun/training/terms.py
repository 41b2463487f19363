"""The limits under which a study has a seed trained."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from gnnrun import machine
from gnnrun.config.metrics import as_gain
from gnnrun.errors import GnnrunError
from gnnrun.results.records import Epoch

OUT_OF_TIME = "The time was up before it began."


@dataclass(frozen=True)
class Hurdles:
    """By each epoch in `heights`, the best `score` so far must reach that gain."""

    score: str = "val_loss"
    heights: Mapping[int, float] = field(default_factory=dict)

    def best_of(self, values: Iterable[float]) -> float | None:
        """The best gain among the values. NaN marks an epoch that was not validated."""
        gains = (as_gain(self.score, value) for value in values if not math.isnan(value))
        return max(gains, default=None)

    def stop(self, history: Sequence[Epoch]) -> bool:
        if len(history) not in self.heights:
            return False
        best = self.best_of(record.get(self.score, math.nan) for record in history)
        return best is not None and best < self.heights[len(history)]


@dataclass(frozen=True)
class Terms:
    deadline: float = math.inf  # On the clock of `machine.now`.
    seconds: float = math.inf  # The most that one seed may take.
    is_tested: bool = True  # If not, no test label is read, and the validation estimates are kept.
    hurdles: Hurdles = field(default_factory=Hurdles)

    def begin(self) -> "Cutoff":
        if self.deadline < math.inf and machine.now() >= self.deadline:
            raise GnnrunError(OUT_OF_TIME)
        return Cutoff(self.deadline, self.seconds, self.hurdles)


class Cutoff:
    """Ends training when the time is up, or when the history that it watches misses a hurdle.

    Its `seconds` count from the first question, which follows the step that loads kernels.
    """

    def __init__(
        self, deadline: float = math.inf, seconds: float = math.inf, hurdles: Hurdles | None = None
    ) -> None:
        self.deadline = deadline
        self.seconds = seconds
        self.hurdles = hurdles or Hurdles()
        self._history: Callable[[], Sequence[Epoch]] = list

    def watch(self, history: Callable[[], Sequence[Epoch]]) -> None:
        self._history = history

    def left(self) -> float:
        if self.deadline == self.seconds == math.inf:
            return math.inf
        now = machine.now()
        self.deadline = min(self.deadline, now + self.seconds)
        return self.deadline - now

    def is_reached(self) -> bool:
        return self.left() <= 0 or self.hurdles.stop(self._history())
