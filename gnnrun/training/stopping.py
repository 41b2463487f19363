"""When to stop, and which epoch's weights to test. Sees validation scores only."""

import math
from dataclasses import dataclass, field
from statistics import fmean

from gnnrun.config.metrics import as_gain
from gnnrun.config.schema import Config
from gnnrun.config.training import (
    GatStopping,
    KipfStopping,
    MonitoredStopping,
    Option,
    Patience,
    PlateauSettings,
    ShchurStopping,
)

PENALISED_LOSS = "val_loss_l2"  # Validation loss plus the weight decay's L2 term.


@dataclass(frozen=True)
class Rule:
    select: tuple[str, ...] = ()  # Keep weights when all of these gain. Empty: keep the last.
    watch: tuple[str, ...] = ()  # Go on while any of these gains.
    patience: float = math.inf
    ties_gain: bool = False
    window: int = 0  # If set, stop when the watched loss exceeds its mean over this many epochs.

    @classmethod
    def of(cls, options: Option) -> "Rule":
        if isinstance(options, KipfStopping):
            return cls(watch=(PENALISED_LOSS,), window=options.window)
        if isinstance(options, ShchurStopping):
            return cls((PENALISED_LOSS,), (PENALISED_LOSS,), options.patience, ties_gain=True)
        if isinstance(options, GatStopping):
            both: tuple[str, ...] = ("val_acc", "val_loss")
            select = both if options.select == "both" else (options.select,)
            watch = select if options.select == "val_acc" else both
            return cls(select, watch, options.patience, ties_gain=True)
        assert isinstance(options, MonitoredStopping)
        select = (options.monitor,) if options.keep == "best" else ()
        if isinstance(options, Patience):
            return cls(select, (options.monitor,), options.patience)
        return cls(select)

    @property
    def metrics(self) -> set[str]:
        return {*self.select, *self.watch}


@dataclass
class Stopping:
    """A rule's memory of the epochs so far."""

    best: dict[str, float] = field(default_factory=dict)  # Negated where lower is better.
    last_gain: int = 0
    recent: list[float] = field(default_factory=list)
    stopped: bool = False

    def update(self, rule: Rule, epoch: int, scores: dict[str, float]) -> bool:
        """Take in one validation, and return whether its weights are the ones to keep."""
        gained = set()
        for name in sorted(rule.metrics):
            value = as_gain(name, scores[name])
            best = self.best.get(name, -math.inf)
            if value > best or (rule.ties_gain and value == best):
                self.best[name] = value
                gained.add(name)
        if gained.intersection(rule.watch):
            self.last_gain = epoch
        self.stopped = epoch - self.last_gain >= rule.patience
        if rule.window:
            # As in Kipf's code, the first check comes one epoch after the window has filled.
            loss = scores[rule.watch[0]]
            self.stopped = len(self.recent) > rule.window and loss > fmean(self.recent[1:])
            self.recent = [*self.recent[-rule.window :], loss]
        return bool(rule.select) and gained.issuperset(rule.select)


def monitored_metrics(config: Config) -> set[str]:
    """The validation scores that steer training."""
    metrics = Rule.of(config.stopping).metrics
    if isinstance(config.scheduler, PlateauSettings):
        metrics.add(config.scheduler.monitor)
    return metrics
