"""How each class fares: its F1, what it is confused with, and where its embeddings lie."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps

from gnnrun.report.entries import Benchmark, Entry
from gnnrun.report.figures.canvas import Drawing, Series, canvas, legend, short

FEW_CLASSES = 10
MOST_NAMED_CLASSES = 20
MOST_DRAWN_CLASSES = 60
GREY = (0.85, 0.85, 0.85, 1)


def f1_scores(benchmark: Benchmark, series: Sequence[Series]) -> Drawing:
    figure, axes = canvas(benchmark.label)
    first = series[0].entry
    shown = _largest_classes(first, MOST_NAMED_CLASSES)
    rows = range(len(shown))
    for entry, _, colour in series:
        f1 = [100 * entry.per_class[index].f1 for index in shown]
        axes.plot(f1, rows, "o", color=colour, markersize=4.5, alpha=0.85)
    axes.set_yticks(rows, _class_names(first, shown), fontsize=7 if len(shown) > 12 else 8.5)
    axes.set(xlabel="test F1, %", ylim=(len(shown) - 0.5, -0.5))
    axes.grid(axis="y", color="#e4e4e4")
    legend(figure, [(name, colour) for _, name, colour in series])
    return Drawing("classes", f"Mean F1 of {_which_classes(first, shown)}.", figure)


def confusion(benchmark: Benchmark, series: Series, number: int) -> Drawing:
    entry, name, _ = series
    figure, axes = canvas(f"{name} on {benchmark.label}")
    shown = _largest_classes(entry, MOST_DRAWN_CLASSES)
    shares = _confusion_percent(entry, shown)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=100, aspect="auto", interpolation="none")
    if len(shown) <= MOST_NAMED_CLASSES:
        names = _class_names(entry, shown)
        slanted: Any = {"rotation": 35, "ha": "right"} if max(map(len, names)) > 3 else {}
        axes.set_xticks(range(len(shown)), names, fontsize=7, **slanted)
        axes.set_yticks(range(len(shown)), names, fontsize=7)
    if len(shown) <= FEW_CLASSES:
        for row, column in np.argwhere(shares >= 0.5):
            share = shares[row, column]
            ink = "w" if share > 55 else "k"
            axes.text(column, row, f"{share:.0f}", ha="center", va="center", fontsize=7, color=ink)
    axes.set(xlabel="predicted", ylabel="true")
    which = _which_classes(entry, shown)
    caption = f"Confusion matrix of {name}: percent of the test nodes of {which}."
    return Drawing(f"confusion-{number}", caption, figure)


def embedding(
    benchmark: Benchmark, series: Series, number: int, picture: dict[str, np.ndarray]
) -> Drawing:
    entry, name, _ = series
    figure, axes = canvas(f"{name} on {benchmark.label}")
    shown = _largest_classes(entry, FEW_CLASSES)
    palette = colormaps["tab10"]
    colour_of = {label: palette(place) for place, label in enumerate(shown)}
    colours = [colour_of.get(int(label), GREY) for label in picture["label"]]
    axes.scatter(picture["x"], picture["y"], s=6, c=colours, linewidths=0)
    axes.set_axis_off()
    legend(figure, list(zip(_class_names(entry, shown), colour_of.values(), strict=True)))
    caption = f"t-SNE of {name}'s embeddings of test nodes, by true class."
    return Drawing(f"embedding-{number}", caption, figure)


def _confusion_percent(entry: Entry, shown: Sequence[int]) -> np.ndarray:
    place = np.full(len(entry.per_class), len(shown))  # The last row and column take all others.
    place[shown] = range(len(shown))
    truth, predicted, nodes = np.array([cell for run in entry.runs for cell in run.confusion]).T
    counts = np.zeros((len(shown) + 1, len(shown) + 1))
    np.add.at(counts, (place[truth], place[predicted]), nodes)
    percent = 100 * counts / np.maximum(1, counts.sum(axis=1, keepdims=True))
    return percent[:-1, :-1]


def _largest_classes(entry: Entry, most: int) -> list[int]:
    present = [index for index, score in enumerate(entry.per_class) if score.support]
    by_size = sorted(present, key=lambda index: -entry.per_class[index].support)
    return sorted(by_size[:most])


def _which_classes(entry: Entry, shown: Sequence[int]) -> str:
    is_all = len(shown) == sum(score.support > 0 for score in entry.per_class)
    return "each class" if is_all else f"the {len(shown)} largest classes"


def _class_names(entry: Entry, shown: Sequence[int]) -> list[str]:
    return [short(entry.per_class[index].name, 22) for index in shown]
