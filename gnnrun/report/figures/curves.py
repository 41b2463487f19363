"""Loss and accuracy over the epochs."""

import itertools
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from gnnrun.report.entries import Benchmark, Entry
from gnnrun.report.figures.canvas import Drawing, Series, canvas, legend

# The history's column, the axis label, the scale, and the corner that the curves leave free.
CURVES: Any = (("loss", "loss", 1, "upper right"), ("acc", "accuracy, %", 100, "lower right"))
MOST_HISTORIES = 100
MOST_POINTS = 250


def learning_curves(benchmark: Benchmark, series: Sequence[Series]) -> Iterator[Drawing]:
    trained = [(each, histories) for each in series if (histories := _histories(each.entry))]
    if not trained:
        return
    for metric, label, scale, corner in CURVES:
        if any(f"train_{metric}" not in histories[0] for _, histories in trained):
            continue
        figure, axes = canvas(benchmark.label)
        for (_, _, colour), histories in trained:
            for part, dashes in (("train", ":"), ("val", "-")):
                epochs, mean, spread = _band([scale * h[f"{part}_{metric}"] for h in histories])
                low, high = mean - spread, mean + spread
                axes.plot(epochs, mean, dashes, color=colour, linewidth=1.2)
                axes.fill_between(epochs, low, high, color=colour, alpha=0.15, linewidth=0)
        axes.set(xlabel="epoch", ylabel=label)
        solid = Line2D([], [], color="#555")
        dotted = Line2D([], [], color="#555", linestyle=":")
        axes.legend([solid, dotted], ["validation", "training"], loc=corner)
        legend(figure, [(each.name, each.colour) for each, _ in trained])
        caption = "Mean ± one standard deviation over seeds, until half of them have stopped."
        yield Drawing(f"curves-{metric}", caption, figure)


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
