"""The figures for one dataset and split."""

from collections.abc import Iterator, Mapping

from gnnrun.report.entries import Benchmark, Entry
from gnnrun.report.figures import classes, curves, scores
from gnnrun.report.figures.canvas import COLOURS, Drawing, Series, short

MOST_MATRICES = 4


def featured(benchmark: Benchmark) -> list[Entry]:
    """As many entries as there are colours: the best ranked, in the table's order."""
    scored = [entry for entry in benchmark.entries if entry.runs]
    best = sorted(scored, key=lambda entry: entry.rank or len(scored) + 1)[: len(COLOURS)]
    return best if benchmark.is_search else [entry for entry in scored if entry in best]


def draw(benchmark: Benchmark, colours: Mapping[str, str]) -> Iterator[Drawing]:
    """`colours` has one for the label of each featured entry."""
    series = [
        Series(entry, _name(entry, benchmark), colours[entry.label])
        for entry in featured(benchmark)
    ]
    yield scores.means(benchmark, series)
    if benchmark.is_search:
        keys = dict.fromkeys(key for entry in benchmark.entries for key in entry.settings)
        yield from (scores.against_setting(benchmark, key) for key in keys if key != "folder")
    yield from curves.learning_curves(benchmark, series)
    yield scores.by_degree(benchmark, series)
    yield classes.f1_scores(benchmark, series)
    for number, each in enumerate(series[:MOST_MATRICES], start=1):
        yield classes.confusion(benchmark, each, number)
    for number, each in enumerate(series, start=1):
        if picture := next(filter(None, (seed.read_picture() for seed in each.entry.seeds)), None):
            yield classes.embedding(benchmark, each, number, picture)


def _name(entry: Entry, benchmark: Benchmark) -> str:
    return (
        f"#{entry.rank} {entry.name}" if benchmark.is_search and entry.rank else short(entry.label)
    )
