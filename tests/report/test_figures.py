"""Nothing in a figure covers anything else, however many rows there are and however long named."""

from pathlib import Path

import matplotlib
import pytest
from helpers import TINY
from matplotlib.backends.backend_agg import FigureCanvasAgg

from gnnrun.report.entries import Benchmark, Entry
from gnnrun.report.figures import curves, scores
from gnnrun.report.figures.canvas import COLOURS, STYLE, Series
from gnnrun.results.folders import read_result
from gnnrun.results.statistics import summarise


def laid_out(drawing):
    FigureCanvasAgg(drawing.figure).draw()
    return drawing.figure, drawing.figure.axes[0]


@pytest.mark.parametrize(("rows", "name"), [(1, "gcn"), (8, "ours model.aggregation=mean " * 5)])
def test_labels_and_legends_stay_clear_of_the_data(rows, name, cli):
    cli(*TINY, "metric=f1", "runs=2", "hydra.run.dir=run")
    result = read_result(Path("run"))
    # An interval that reaches far beyond 100%.
    result.runs[0].test_f1, result.runs[1].test_f1 = 1.0, 0.9
    result.summary = summarise(result.runs, result.data.classes)[0]
    entries = [Entry([result], f"{name}{row}", {}) for row in range(rows)]
    benchmark = Benchmark("demo", entries, "comparison")
    series = [Series(e, e.name, colour) for e, colour in zip(entries, COLOURS, strict=False)]
    with matplotlib.rc_context(STYLE):
        figure, axes = laid_out(scores.means(benchmark, series))
        texts = [*axes.get_yticklabels(), *axes.child_axes[0].get_yticklabels()]
        boxes = [text.get_window_extent() for text in texts]
        assert len({text.get_text() for text in texts}) == rows + 1 and axes.bbox.width > 100
        for box in boxes:
            assert not box.overlaps(axes.bbox) and box.count_overlaps(boxes) == 1
            assert box.x0 >= 0 and box.x1 <= figure.bbox.x1

        loss, score = curves.learning_curves(benchmark, series)
        assert (loss.name, score.name) == ("curves-loss", "curves-f1")
        figure, axes = laid_out(score)
        legend = figure.legends[0].get_window_extent()
        assert axes.get_legend() is None and not legend.overlaps(axes.get_tightbbox())
        assert axes.bbox.height > 180 and legend.x0 >= 0 and legend.x1 <= figure.bbox.x1
