"""Scores by model, by setting and by degree."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from gnnrun.config.metrics import METRICS, as_gain
from gnnrun.report.entries import Benchmark, group
from gnnrun.report.figures.canvas import (
    COLOURS,
    LINE_INCHES,
    Drawing,
    Series,
    canvas,
    legend,
    short,
    wrapped,
)
from gnnrun.report.wording import score_text, short_number, with_unit
from gnnrun.results.comparison import interval

FEW_VALUES = 8  # Of a setting: so few that each gets a tick, and a line joins their best scores.
LOG_SPAN = 30  # Values that span this factor get a logarithmic axis.


def means(benchmark: Benchmark, series: Sequence[Series]) -> Drawing:
    score = f"test_{benchmark.metric}"
    figure, axes = canvas(benchmark.label)
    factor = _factor(benchmark)
    values = []
    for row, (entry, _, colour) in enumerate(series):
        mean = entry.summary[score].mean
        half_width = factor * interval(entry.runs, score)
        axes.errorbar(factor * mean, row, xerr=half_width or None, fmt="o", color=colour, capsize=3)
        values.append(score_text(benchmark.metric, mean))
    names = [wrapped(name, 26) for _, name, _ in series]
    rows = range(len(series))
    axes.set_yticks(rows, names)
    axes.set(xlabel=_axis_label("test", benchmark), xmargin=0.1, ylim=(len(series) - 0.5, -0.5))
    axes.grid(axis="x", color="#e4e4e4")
    axes.locator_params(axis="x", nbins=4)
    # The numbers stand outside the axes, where no interval can reach them.
    numbers = axes.secondary_yaxis("right")
    numbers.set_yticks(rows, values)
    numbers.tick_params(length=0)
    numbers.spines["right"].set_visible(False)
    lines = max(1 + name.count("\n") for name in names)
    figure.set_figheight(1.2 + len(series) * (0.1 + LINE_INCHES * lines))
    return Drawing("scores", "Mean test score, with its 95% confidence interval.", figure)


def against_setting(benchmark: Benchmark, key: str) -> Drawing:
    score = f"val_{benchmark.metric}"
    figure, axes = canvas(benchmark.label)
    entries = [entry for entry in benchmark.entries if entry.rank and key in entry.settings]
    position = _lay_out(axes, list(dict.fromkeys(entry.settings[key] for entry in entries)))
    factor = _factor(benchmark)
    by_model = group(entries, lambda entry: entry.name)
    colours = dict(zip(by_model, COLOURS, strict=False))
    for name, colour in colours.items():
        own = by_model[name]
        points = sorted((position[e.settings[key]], factor * e.summary[score].mean) for e in own)
        axes.plot(*zip(*points, strict=True), "o", color=colour, markersize=4, alpha=0.7)
        if len(position) <= FEW_VALUES:
            worst_first = sorted(points, key=lambda point: (point[0], as_gain(score, point[1])))
            best = dict(worst_first)
            axes.plot(list(best), list(best.values()), color=colour, linewidth=1)
    axes.set(xlabel=key, ylabel=_axis_label("validation", benchmark))
    legend(figure, list(colours.items()))
    return Drawing(key, f"Validation score against {key}: one point for each setting.", figure)


def _factor(benchmark: Benchmark) -> int:
    return 100 if METRICS[benchmark.metric].is_share else 1


def _axis_label(part: str, benchmark: Benchmark) -> str:
    return with_unit(f"{part} {METRICS[benchmark.metric].title}", [benchmark.metric])


def _lay_out(axes: Axes, values: Sequence[str]) -> dict[str, float]:
    """Each value's place on the x axis: linear, logarithmic, or in turn if some are words."""
    try:
        position = {value: float(value) for value in values}
        are_numbers = True
    except ValueError:
        position = {value: index for index, value in enumerate(values)}
        are_numbers = False
    places = list(position.values())
    if places and 0 < LOG_SPAN * min(places) <= max(places):
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    if len(values) <= FEW_VALUES or not are_numbers:
        axes.set_xticks(places, [short(short_number(value), 12) for value in values])
    return position


def by_degree(benchmark: Benchmark, series: Sequence[Series]) -> Drawing:
    figure, axes = canvas(benchmark.label)
    runs = [run for each in series for run in each.entry.runs]
    lows = sorted({low for run in runs for low, _, _ in run.by_degree})
    for entry, _, colour in series:
        low, right, nodes = np.array([bucket for run in entry.runs for bucket in run.by_degree]).T
        place = np.searchsorted(lows, low)
        present = np.unique(place)
        accuracy = np.bincount(place, right)[present] / np.bincount(place, nodes)[present]
        axes.plot(present, 100 * accuracy, "o-", color=colour, markersize=3.5, linewidth=1.2)
    ranges = [str(low) if low < 2 else f"{low}–{2 * low - 1}" for low in lows]
    axes.set_xticks(range(len(lows)), ranges, rotation=45 if len(lows) > 6 else 0)
    axes.set(xlabel="neighbours", ylabel="test accuracy, %")
    legend(figure, [(name, colour) for _, name, colour in series])
    return Drawing("degree", "Accuracy by node degree. The highest degrees have few nodes.", figure)
