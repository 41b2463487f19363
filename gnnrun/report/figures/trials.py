"""How the best validation score of each tuned model rose with its trials."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.ticker import MaxNLocator

from gnnrun.config.metrics import METRICS
from gnnrun.report.entries import Benchmark
from gnnrun.report.figures.canvas import Drawing, canvas, legend
from gnnrun.report.tuning import tuned_cells
from gnnrun.report.wording import with_unit


def score_against_trials(benchmark: Benchmark, colours: Mapping[str, str]) -> Iterator[Drawing]:
    cells = [
        (entry, tuning)
        for _, entry, tuning in tuned_cells([benchmark])
        if entry.label in colours and entry.runs
    ]
    if not cells:
        return
    metric = cells[0][0].first.metric
    cells = [(entry, tuning) for entry, tuning in cells if entry.first.metric == metric]
    factor = 100 if METRICS[metric].is_share else 1
    figure, axes = canvas(benchmark.label)
    for entry, tuning in cells:
        best = factor * np.array(tuning.best_scores(metric), float)
        trials = np.arange(1, len(best) + 1)
        gained = best != np.append(np.nan, best[:-1])
        colour = colours[entry.label]
        axes.step(trials, best, where="post", color=colour)
        axes.scatter(trials[gained], best[gained], s=12, color=colour)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    title = with_unit(f"best validation {METRICS[metric].title}", [metric])
    axes.set(xlabel="trials", ylabel=title)
    legend(figure, [(entry.label, colours[entry.label]) for entry, _ in cells])
    caption = "The best validation score after each number of trials. A dot marks a new best."
    yield Drawing("trials", caption, figure)
