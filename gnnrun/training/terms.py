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

    def begin(self) -> float:
        """When a seed that begins now has to stop, and keep the best that it has."""
        if self.deadline == self.seconds == math.inf:
            return math.inf
        now = machine.now()
        if now >= self.deadline:
            raise GnnrunError(OUT_OF_TIME)
        return min(self.deadline, now + self.seconds)


def has_passed(deadline: float) -> bool:
    return deadline < math.inf and machine.now() >= deadline
