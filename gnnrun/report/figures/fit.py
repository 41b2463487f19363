"""Predictions against the truth: precision and recall, reliability, and predicted amounts."""

from collections.abc import Iterator, Sequence

import numpy as np

from gnnrun.report.entries import Benchmark
from gnnrun.report.figures.canvas import Drawing, Series, canvas, legend

# For each of a run's curves, its axes and its caption.
KINDS = {
    "precision_recall": (
        "recall",
        "precision",
        "Precision against recall on the test nodes, of the rarer class or over all labels.",
    ),
    "reliability": (
        "predicted probability",
        "true rate",
        "How often a prediction holds, in ten groups of test nodes. The diagonal is ideal.",
    ),
    "predicted": ("true", "predicted", "Predicted against true, for some test nodes of one seed."),
}


def drawings(benchmark: Benchmark, series: Sequence[Series]) -> Iterator[Drawing]:
    for kind, (x_label, y_label, caption) in KINDS.items():
        drawn = [each for each in series if kind in each.entry.runs[0].curves]
        if not drawn:
            continue
        figure, axes = canvas(benchmark.label)
        for entry, _, colour in drawn:
            curves = [run.curves[kind] for run in entry.runs if kind in run.curves]
            if kind == "predicted":
                true, predicted = np.transpose(curves[0])
                axes.scatter(true, predicted, s=6, color=colour, alpha=0.6, linewidths=0)
            else:
                alike = [curve for curve in curves if len(curve) == len(curves[0])]
                axes.plot(*np.mean(alike, axis=0).T, "o-", color=colour, markersize=2.5)
        if kind == "precision_recall":
            axes.set_ylim(0, 1.02)
        else:
            corner = min(axes.dataLim.min)
            axes.axline((corner, corner), slope=1, color="#999", linewidth=0.8, zorder=0)
        axes.set(xlabel=x_label, ylabel=y_label)
        legend(figure, [(name, colour) for _, name, colour in drawn])
        yield Drawing(kind, caption, figure)
