"""The limits under which a study has a seed trained."""

import math
from dataclasses import dataclass

from gnnrun import machine
from gnnrun.errors import GnnrunError

OUT_OF_TIME = "The time was up before it began."


@dataclass(frozen=True)
class Terms:
    deadline: float = math.inf  # On the clock of `machine.now`.
    seconds: float = math.inf  # The most that one seed may take.
    is_tested: bool = True  # If not, no test label is read, and the validation estimates are kept.

    def begin(self) -> "TimeLimit":
        if self.deadline < math.inf and machine.now() >= self.deadline:
            raise GnnrunError(OUT_OF_TIME)
        return TimeLimit(self.deadline, self.seconds)


class TimeLimit:
    """Its `seconds` count from the first question, which follows the step that loads kernels."""

    def __init__(self, deadline: float = math.inf, seconds: float = math.inf) -> None:
        self.deadline = deadline
        self.seconds = seconds

    def left(self) -> float:
        if self.deadline == self.seconds == math.inf:
            return math.inf
        now = machine.now()
        self.deadline = min(self.deadline, now + self.seconds)
        return self.deadline - now

    def is_up(self) -> bool:
        return self.left() <= 0
