"""Work in progress: live bars on a terminal, plain lines otherwise. Goes to standard error."""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from rich import progress as bars
from rich.table import Column

from gnnrun.config.metrics import METRICS
from gnnrun.report.console import open_console, printable, say
from gnnrun.report.wording import score_text
from gnnrun.results.records import Failure, Progress, Run

LINE_SECONDS = 5  # Between plain lines about the same work.
MANY_JOBS = 50  # Fewer are planned in a few seconds.
T = TypeVar("T")


class Display:
    def __init__(self, quiet: bool = False) -> None:
        self.console = open_console(stderr=True, quiet=quiet)
        self._said: set[tuple[str, str]] = set()
        self._bars: bars.Progress | None = None
        self._overall_bar: bars.TaskID | None = None
        self._seed_bars: dict[tuple[str, int], bars.TaskID] = {}
        self._last_line: dict[tuple[str, int], float] = {}
        self._done = 0
        self._total = 0

    def say(self, text: str, style: str | None = None) -> None:
        say(self.console, text, style)

    def notes(self, subject: str, notes: Sequence[str]) -> None:
        for note in notes:
            if self._is_new(subject, note):
                self.say(f"{subject}: {note}", "dim")

    def failed(self, label: str, failure: Failure) -> None:
        """Report a failure. A message that was already shown is not repeated."""
        seed = "" if failure.seed is None else f", seed {failure.seed}"
        message = failure.message if self._is_new("", failure.message) else "as above."
        outcome = "Not run" if failure.missing_data else "Failed"
        self.say(f"{outcome}: {label}{seed}: {message}", "red")

    def counting(self, jobs: Collection[T], activity: str) -> Iterator[T]:
        """Yield the jobs. If there are many, print a count at the start and every few seconds."""
        next_line = 0.0
        for done, job in enumerate(jobs):
            if len(jobs) >= MANY_JOBS and (now := time.monotonic()) >= next_line:
                next_line = now + LINE_SECONDS
                self.say(f"{activity} {len(jobs):,} jobs: {done:,} done", "dim")
            yield job

    @contextmanager
    def running(self, total: int) -> Iterator[None]:
        self._done = 0
        self._total = total
        if not self.console.is_terminal or total == 0:
            yield
            return
        name_width = max(20, self.console.width // 3)
        clipped = Column(no_wrap=True, overflow="ellipsis", max_width=name_width)
        self._bars = bars.Progress(
            bars.TextColumn("{task.description}", markup=False, table_column=clipped),
            bars.BarColumn(bar_width=min(24, self.console.width // 8)),
            bars.TextColumn("{task.fields[status]}", markup=False),
            bars.TimeElapsedColumn(),
            console=self.console,
            transient=True,
            refresh_per_second=5,
        )
        self._seed_bars = {}
        self._overall_bar = None
        if total > 1:
            status = f"0/{total} done"
            self._overall_bar = self._bars.add_task("all runs", total=total, status=status)
        try:
            with self._bars:
                yield
        finally:
            self._bars = None

    def update(self, label: str, seed: int, metric: str, event: Progress | Run | Failure) -> None:
        if isinstance(event, Progress):
            self._advance((label, seed), event)
            return
        self._done += 1
        count = f"{self._done}/{self._total}"
        if isinstance(event, Failure):
            self.failed(label, event)
        elif self._bars is None:
            score = _validation_score(event, metric)
            self.say(f"[{count}] {label}, seed {seed}: {event.epochs} epochs{score}")
        if self._bars is not None:
            if (label, seed) in self._seed_bars:
                self._bars.remove_task(self._seed_bars.pop((label, seed)))
            if self._overall_bar is not None:
                self._bars.update(self._overall_bar, completed=self._done, status=f"{count} done")

    def _advance(self, key: tuple[str, int], at: Progress) -> None:
        label, seed = key
        name = printable(f"{label}, seed {seed}")
        status = _status(at)
        now = time.monotonic()
        if self._bars is not None:
            if key not in self._seed_bars:
                self._seed_bars[key] = self._bars.add_task(name, total=at.epochs, status=status)
            completed = at.epoch - 1 + at.batch / at.batches
            self._bars.update(self._seed_bars[key], completed=completed, status=status)
        elif now - self._last_line.setdefault(key, now) >= LINE_SECONDS:
            self._last_line[key] = now
            self.say(f"{name}: {status}")

    def _is_new(self, subject: str, text: str) -> bool:
        is_new = (subject, text) not in self._said
        self._said.add((subject, text))
        return is_new


def _status(at: Progress) -> str:
    parts = [f"epoch {at.epoch}/{at.epochs}"]
    if at.batches > 1:
        parts.append(f"batch {at.batch}/{at.batches}")
    scores = at.scores or {}
    if "train_loss" in scores:
        parts.append(f"loss {scores['train_loss']:.3f}")
    if "val_acc" in scores:
        parts.append(f"val {scores['val_acc']:.1%}")
    return ", ".join(parts)


def _validation_score(run: Run, metric: str) -> str:
    if (value := getattr(run, f"val_{metric}")) is None:
        return ""
    unit = "%" if METRICS[metric].is_share else ""
    return f", validation {METRICS[metric].title} {score_text(metric, value)}{unit}"
