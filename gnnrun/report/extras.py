"""The columns that stand beside a score: a variant's difference, and a model's size and time."""

from collections.abc import Sequence
from statistics import fmean

from gnnrun.report.entries import Benchmark, Entry
from gnnrun.report.wording import score_text
from gnnrun.results.comparison import SIGNIFICANCE

HEADERS = {"difference": "Δ", "p": "p", "parameters": "params", "time": "time, s"}


def extra_text(column: str, entry: Entry, metric: str) -> str:
    if column in ("difference", "p") and entry.reference is None:
        return ""
    if not entry.runs:
        return "–"
    if column == "difference":
        return _difference(entry, metric)
    if column == "p":
        return _p_value(entry.p_value)
    if column == "parameters":
        return f"{parameters(entry):,}" if parameters(entry) else "–"
    seconds = training_seconds(entry)
    return f"{seconds:,.{2 if seconds < 10 else 0}f}" if seconds else "–"


def parameters(entry: Entry) -> int:
    return max((run.parameters for run in entry.runs), default=0)


def training_seconds(entry: Entry) -> float:
    """The mean over the runs. A network's first epoch also loads the kernels, so it counts as one
    of the others."""
    times = [
        run.epochs * run.epoch_seconds if run.first_epoch_seconds else run.train_seconds
        for run in entry.runs
    ]
    return fmean(times) if times else 0


def extra_notes(benchmarks: Sequence[Benchmark], columns: Sequence[str]) -> list[str]:
    runs = [run for each in benchmarks for entry in each.entries for run in entry.runs]
    if "time" not in columns or not runs:
        return []
    places = dict.fromkeys(
        f"{run.threads} CPU thread{'s' * (run.threads > 1)}" if run.device == "cpu" else run.device
        for run in runs
    )
    return [f"Time: the mean for training one run, on {' or '.join(places)}."]


def _difference(entry: Entry, metric: str) -> str:
    if entry.difference is None:
        return "–"
    size = score_text(metric, abs(entry.difference), like=entry.summary[f"test_{metric}"].mean)
    sign = "-" if entry.difference < 0 else "+"
    is_significant = entry.p_value is not None and entry.p_value < SIGNIFICANCE
    return f"{sign if size.strip('0.') else ''}{size}{'*' if is_significant else ''}"


def _p_value(p: float | None) -> str:
    if p is None:
        return "–"
    return "<0.001" if p < 0.001 else f"{p:.3f}"
