"""The loss and the score over the epochs."""

import itertools
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from gnnrun.config.metrics import METRICS
from gnnrun.report.entries import Benchmark, Entry
from gnnrun.report.figures.canvas import Drawing, Series, canvas, legend
from gnnrun.report.wording import with_unit

PARTS: Any = {"val": ("validation", "-"), "train": ("training", ":")}
MOST_HISTORIES = 100
MOST_POINTS = 250


def learning_curves(benchmark: Benchmark, series: Sequence[Series]) -> Iterator[Drawing]:
    """A history has the table's metric only if that is accuracy, or if training monitored it."""
    trained = [(each, histories) for each in series if (histories := _histories(each.entry))]
    metric = benchmark.metric
    factor = 100 if METRICS[metric].is_share else 1
    kinds = [("loss", "loss", 1), (metric, with_unit(METRICS[metric].title, [metric]), factor)]
    for name, label, scale in kinds:
        curves = [
            (each, part, [scale * history[f"{part}_{name}"] for history in histories])
            for each, histories in trained
            for part in PARTS
            if all(f"{part}_{name}" in history for history in histories)
        ]
        if curves:
            yield _drawing(benchmark, name, label, curves)


def _drawing(
    benchmark: Benchmark,
    name: str,
    label: str,
    curves: Sequence[tuple[Series, str, list[np.ndarray]]],
) -> Drawing:
    figure, axes = canvas(benchmark.label)
    for each, part, seeds in curves:
        epochs, mean, spread = _band(seeds)
        # One outlying seed could otherwise stretch the band to a score that cannot occur.
        seen = np.concatenate(seeds)
        low, high = np.clip([mean - spread, mean + spread], np.nanmin(seen), np.nanmax(seen))
        axes.plot(epochs, mean, PARTS[part][1], color=each.colour, linewidth=1.2)
        axes.fill_between(epochs, low, high, color=each.colour, alpha=0.15, linewidth=0)
    axes.set(xlabel="epoch", ylabel=label)
    axes.locator_params(axis="x", integer=True)
    shown = dict.fromkeys(PARTS[part] for _, part, _ in curves)
    lines = [Line2D([], [], color="#555", linestyle=dashes, label=text) for text, dashes in shown]
    legend(figure, list(dict.fromkeys((each.name, each.colour) for each, _, _ in curves)), lines)
    caption = "Mean ± one standard deviation over seeds, until half of them have stopped."
    return Drawing(f"curves-{name}", caption, figure)


def _histories(entry: Entry) -> list[dict[str, np.ndarray]]:
    seeds = itertools.islice(entry.seeds, MOST_HISTORIES)
    return [history for seed in seeds if (history := seed.read_history())]


def _band(curves: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The epochs at which at least half of the seeds have a value, with the mean and spread."""
    length = sorted(map(len, curves))[len(curves) // 2]
    values = np.full((len(curves), length), np.nan)
    for row, curve in zip(values, curves, strict=True):
        row[: len(curve)] = curve[:length]
    kept = np.flatnonzero(np.isfinite(values).sum(axis=0) * 2 >= len(curves))
    kept = kept[:: 1 + len(kept) // MOST_POINTS]
    with warnings.catch_warnings(action="ignore"):  # One seed has no spread.
        spread = np.nan_to_num(np.nanstd(values[:, kept], axis=0, ddof=1))
    return kept + 1, np.nanmean(values[:, kept], axis=0), spread
