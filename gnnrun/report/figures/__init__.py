"""The figures for one dataset and split."""

from collections.abc import Iterator, Mapping

from gnnrun.report.entries import Benchmark, Entry, by_rank
from gnnrun.report.figures import classes, curves, fit, scores
from gnnrun.report.figures.canvas import COLOURS, Drawing, Series

MOST_MATRICES = 4


def featured(benchmark: Benchmark) -> list[Entry]:
    """The best entries, up to one for each colour, in the order in which the table has them."""
    best = by_rank(benchmark.scored)[: len(COLOURS)]
    if benchmark.is_ranking:
        return best
    return [entry for entry in benchmark.scored if entry in best]


def draw(benchmark: Benchmark, colours: Mapping[str, str]) -> Iterator[Drawing]:
    """Draw every figure. `colours` maps the label of each featured entry to its colour."""
    series = [
        Series(entry, _name(entry, benchmark), colours[entry.label])
        for entry in featured(benchmark)
    ]
    yield scores.means(benchmark, series)
    if benchmark.is_ranking:
        keys = dict.fromkeys(key for entry in benchmark.entries for key in entry.settings)
        yield from (scores.against_setting(benchmark, key) for key in keys if key != "folder")
    yield from curves.learning_curves(benchmark, series)
    yield from fit.drawings(benchmark, series)
    if series[0].entry.per_class:
        yield classes.f1_scores(benchmark, series)
    if not series[0].entry.runs[0].confusion:
        return
    yield scores.by_degree(benchmark, series)
    for number, each in enumerate(series[:MOST_MATRICES], start=1):
        yield classes.confusion(benchmark, each, number)
    for number, each in enumerate(series, start=1):
        for seed in each.entry.seeds:
            if picture := seed.read_picture():
                yield classes.embedding(benchmark, each, number, picture)
                break


def _name(entry: Entry, benchmark: Benchmark) -> str:
    if benchmark.is_ranking and entry.rank:
        return f"#{entry.rank} {entry.short_label}"
    return entry.label
