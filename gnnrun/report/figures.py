"""The figures for one dataset and split."""

import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gnnrun.report.entries import Entry, Task, group
from gnnrun.report.wording import short_number
from gnnrun.results.comparison import interval
from gnnrun.results.records import METRIC_NAMES

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
STYLE: Any = {
    "font.size": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "text.parse_math": False,  # Dollar signs in users' names are not mathematics.
    "svg.fonttype": "none",
    "svg.hashsalt": "gnnrun",
    "pdf.fonttype": 42,
}
CURVES: Any = (("loss", "loss", 1, "upper right"), ("acc", "accuracy, %", 100, "lower right"))
MOST_MATRICES, MOST_NAMED_CLASSES, MOST_DRAWN_CLASSES, MOST_HISTORIES = 4, 20, 60, 100


@dataclass
class Drawing:
    name: str
    caption: str
    figure: Figure


def featured(task: Task) -> list[Entry]:
    """As many entries as there are colours: the best ranked, in the table's order."""
    scored = [entry for entry in task.entries if entry.runs]
    best = sorted(scored, key=lambda entry: entry.rank or len(scored) + 1)[: len(COLOURS)]
    return best if task.is_search else [entry for entry in scored if entry in best]


def draw(task: Task, colour_of: Callable[[Entry], str]) -> Iterator[Drawing]:
    entries = featured(task)
    if not entries:
        return
    names = [
        f"#{e.rank} {e.name}" if task.is_search and e.rank else _short(e.label) for e in entries
    ]
    series = list(zip(entries, names, map(colour_of, entries), strict=True))
    yield _scores(task, series)
    for key in dict.fromkeys(key for entry in task.entries for key in entry.settings):
        if task.is_search and key != "folder":
            yield _against_setting(task, key)
    yield from _curves(task, series)
    yield _by_degree(task, series)
    yield _per_class(task, series)
    for index, (entry, name, _) in enumerate(series[:MOST_MATRICES], start=1):
        yield _confusion(task, entry, name, index)
    for index, (entry, name, _) in enumerate(series, start=1):
        if picture := next(filter(None, (seed.read_picture() for seed in entry.seeds)), None):
            yield _embedding(task, entry, name, index, picture)


Series = Sequence[tuple[Entry, str, str]]  # An entry, its short name and its colour.


def _scores(task: Task, series: Series) -> Drawing:
    score, (figure, axes) = f"test_{task.metric}", _canvas(task.label)
    for row, (entry, _, colour) in enumerate(series):
        mean, half_width = 100 * entry.summary[score].mean, 100 * interval(entry.runs, score)
        axes.barh(row, mean, 0.6, color=colour, xerr=half_width or None, capsize=3, ecolor="#222")
        axes.text(min(mean + half_width, 100) + 2, row, f"{mean:.1f}", va="center")
    axes.set_yticks(range(len(series)), [name for _, name, _ in series])
    axes.set(xlim=(0, 112), xticks=range(0, 101, 20), xlabel=f"test {METRIC_NAMES[task.metric]}, %")
    axes.set_ylim(len(series) - 0.3, -0.7)
    return Drawing("scores", "Mean test score, with its 95% confidence interval.", figure)


def _against_setting(task: Task, key: str) -> Drawing:
    score, (figure, axes) = f"val_{task.metric}", _canvas(task.label)
    entries = [entry for entry in task.entries if entry.rank and key in entry.settings]
    values = list(dict.fromkeys(entry.settings[key] for entry in entries))
    try:
        position = {value: float(value) for value in values}
        if values and 0 < 30 * min(position.values()) <= max(position.values()):
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.minorticks_off()
    except ValueError:
        position = {value: index for index, value in enumerate(values)}
    if len(values) <= 8 or list(position.values()) == list(range(len(values))):
        axes.set_xticks(
            list(position.values()), [_short(short_number(value), 12) for value in values]
        )
    models = list(group(entries, lambda entry: entry.name).items())
    for (_, own), colour in zip(models, COLOURS, strict=False):
        points = sorted((position[e.settings[key]], 100 * e.summary[score].mean) for e in own)
        axes.plot(*zip(*points, strict=True), "o", color=colour, markersize=4, alpha=0.7)
        if len(values) <= 8:
            axes.plot(*zip(*dict(points).items(), strict=True), color=colour, linewidth=1)
    axes.set(xlabel=key, ylabel=f"validation {METRIC_NAMES[task.metric]}, %")
    _legend(
        figure, [(_short(name), colour) for (name, _), colour in zip(models, COLOURS, strict=False)]
    )
    return Drawing(key, f"Validation score against {key}: one point for each setting.", figure)


def _curves(task: Task, series: Series) -> Iterator[Drawing]:
    histories = [
        (
            name,
            colour,
            list(
                filter(None, (seed.read_history() for seed in list(entry.seeds)[:MOST_HISTORIES]))
            ),
        )
        for entry, name, colour in series
    ]
    histories = [each for each in histories if each[2]]
    for metric, label, scale, corner in CURVES if histories else ():
        figure, axes = _canvas(task.label)
        for _, colour, seeds in histories:
            for part, dashes in (("train", ":"), ("val", "-")):
                epochs, mean, spread = _band([scale * seed[f"{part}_{metric}"] for seed in seeds])
                axes.plot(epochs, mean, dashes, color=colour, linewidth=1.2)
                axes.fill_between(
                    epochs, mean - spread, mean + spread, color=colour, alpha=0.15, linewidth=0
                )
        axes.set(xlabel="epoch", ylabel=label)
        styles = [
            Line2D([], [], color="#555", linestyle="-"),
            Line2D([], [], color="#555", linestyle=":"),
        ]
        axes.legend(styles, ["validation", "training"], loc=corner)
        _legend(figure, [(name, colour) for name, colour, _ in histories])
        caption = "Mean ± one standard deviation over seeds, until half of them have stopped."
        yield Drawing(f"curves-{metric}", caption, figure)


def _band(curves: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    length = sorted(map(len, curves))[len(curves) // 2]
    values = np.full((len(curves), length), np.nan)
    for row, curve in zip(values, curves, strict=True):
        row[: len(curve)] = curve[:length]
    kept = np.flatnonzero(np.isfinite(values).sum(axis=0) * 2 >= len(curves))
    kept = kept[:: 1 + len(kept) // 250]
    with warnings.catch_warnings(action="ignore"):  # One seed has no spread.
        spread = np.nan_to_num(np.nanstd(values[:, kept], axis=0, ddof=1))
    return kept + 1, np.nanmean(values[:, kept], axis=0), spread


def _by_degree(task: Task, series: Series) -> Drawing:
    figure, axes = _canvas(task.label)
    lows = sorted(
        {low for entry, _, _ in series for run in entry.runs for low, _, _ in run.by_degree}
    )
    for entry, _, colour in series:
        low, right, nodes = np.array([bucket for run in entry.runs for bucket in run.by_degree]).T
        place = np.searchsorted(lows, low)
        present = np.unique(place)
        accuracy = np.bincount(place, right)[present] / np.bincount(place, nodes)[present]
        axes.plot(present, 100 * accuracy, "o-", color=colour, markersize=3.5, linewidth=1.2)
    ranges = [str(low) if low < 2 else f"{low}–{2 * low - 1}" for low in lows]
    axes.set_xticks(range(len(lows)), ranges, rotation=45 if len(lows) > 6 else 0)
    axes.set(xlabel="neighbours", ylabel="test accuracy, %")
    _legend(figure, [(name, colour) for _, name, colour in series])
    return Drawing("degree", "Accuracy by node degree. The highest degrees have few nodes.", figure)


def _per_class(task: Task, series: Series) -> Drawing:
    figure, axes = _canvas(task.label)
    shown = _largest_classes(series[0][0], MOST_NAMED_CLASSES)
    for entry, _, colour in series:
        axes.plot(
            [100 * entry.per_class[c].f1 for c in shown],
            range(len(shown)),
            "o",
            color=colour,
            markersize=4.5,
            alpha=0.85,
        )
    axes.set_yticks(
        range(len(shown)), _class_names(series[0][0], shown), fontsize=7 if len(shown) > 12 else 8.5
    )
    axes.set(xlabel="test F1, %", ylim=(len(shown) - 0.5, -0.5))
    axes.grid(axis="y", color="#e4e4e4")
    _legend(figure, [(name, colour) for _, name, colour in series])
    return Drawing("classes", f"Mean F1 of {_which_classes(series[0][0], shown)}.", figure)


def _confusion(task: Task, entry: Entry, name: str, index: int) -> Drawing:
    figure, axes = _canvas(f"{name} on {task.label}")
    shown = _largest_classes(entry, MOST_DRAWN_CLASSES)
    place = np.full(len(entry.per_class), len(shown))  # The last row and column take all others.
    place[shown] = range(len(shown))
    truth, predicted, nodes = np.array([cell for run in entry.runs for cell in run.confusion]).T
    counts = np.zeros((len(shown) + 1, len(shown) + 1))
    np.add.at(counts, (place[truth], place[predicted]), nodes)
    shares = (100 * counts / np.maximum(1, counts.sum(axis=1, keepdims=True)))[:-1, :-1]
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=100, aspect="auto", interpolation="none")
    if len(shown) <= MOST_NAMED_CLASSES:
        names = _class_names(entry, shown)
        slanted: Any = {"rotation": 35, "ha": "right"} if max(map(len, names)) > 3 else {}
        axes.set_xticks(range(len(shown)), names, fontsize=7, **slanted)
        axes.set_yticks(range(len(shown)), names, fontsize=7)
    for (row, column), share in np.ndenumerate(shares) if len(shown) <= 10 else ():
        if share >= 0.5:
            colour = "white" if share > 55 else "black"
            axes.text(
                column, row, f"{share:.0f}", ha="center", va="center", fontsize=7, color=colour
            )
    axes.set(xlabel="predicted", ylabel="true")
    caption = (
        f"Confusion matrix of {name}: percent of the test nodes of {_which_classes(entry, shown)}."
    )
    return Drawing(f"confusion-{index}", caption, figure)


def _embedding(
    task: Task, entry: Entry, name: str, index: int, picture: dict[str, np.ndarray]
) -> Drawing:
    figure, axes = _canvas(f"{name} on {task.label}")
    shown, palette = _largest_classes(entry, 10), colormaps["tab10"]
    colour_of = {label: palette(place) for place, label in enumerate(shown)}
    colours = [colour_of.get(int(label), (0.85, 0.85, 0.85, 1)) for label in picture["label"]]
    axes.scatter(picture["x"], picture["y"], s=6, c=colours, linewidths=0)
    axes.set_axis_off()
    _legend(figure, list(zip(_class_names(entry, shown), colour_of.values(), strict=True)))
    return Drawing(
        f"embedding-{index}", f"t-SNE of {name}'s embeddings of test nodes, by true class.", figure
    )


def _canvas(title: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.2, 3.2), layout="constrained")
    return figure, figure.add_subplot(title=textwrap.fill(_short(title, 90), 45))


def _legend(figure: Figure, items: Sequence[tuple[str, object]]) -> None:
    if items:
        handles = [Line2D([], [], color=colour, linewidth=3) for _, colour in items]  # type: ignore[arg-type]
        columns = max(1, min(len(items), 60 // (7 + max(len(name) for name, _ in items))))
        figure.legend(
            handles,
            [name for name, _ in items],
            loc="outside lower center",
            ncols=columns,
            handlelength=1,
        )


def _largest_classes(entry: Entry, most: int) -> list[int]:
    present = [index for index, score in enumerate(entry.per_class) if score.support]
    return sorted(sorted(present, key=lambda index: -entry.per_class[index].support)[:most])


def _which_classes(entry: Entry, shown: Sequence[int]) -> str:
    is_all = len(shown) == sum(score.support > 0 for score in entry.per_class)
    return "each class" if is_all else f"the {len(shown)} largest classes"


def _class_names(entry: Entry, shown: Sequence[int]) -> list[str]:
    return [_short(entry.per_class[index].name, 22) for index in shown]


def _short(text: str, most: int = 26) -> str:
    text = "".join(sign if sign.isprintable() else " " for sign in text)
    return text if len(text) <= most else f"{text[: most - 1]}…"
