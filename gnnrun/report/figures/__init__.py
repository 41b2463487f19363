"""The figures for one dataset and split."""

from collections.abc import Iterator, Mapping

from gnnrun.report.entries import Entry, Task
from gnnrun.report.figures import classes, curves, scores
from gnnrun.report.figures.canvas import COLOURS, Drawing, Series, short

MOST_MATRICES = 4


def featured(task: Task) -> list[Entry]:
    """As many entries as there are colours: the best ranked, in the table's order."""
    scored = [entry for entry in task.entries if entry.runs]
    best = sorted(scored, key=lambda entry: entry.rank or len(scored) + 1)[: len(COLOURS)]
    return best if task.is_search else [entry for entry in scored if entry in best]


def draw(task: Task, colours: Mapping[str, str]) -> Iterator[Drawing]:
    """`colours` has one for the label of each featured entry."""
    series = [Series(entry, _name(entry, task), colours[entry.label]) for entry in featured(task)]
    yield scores.means(task, series)
    if task.is_search:
        keys = dict.fromkeys(key for entry in task.entries for key in entry.settings)
        yield from (scores.against_setting(task, key) for key in keys if key != "folder")
    yield from curves.learning_curves(task, series)
    yield scores.by_degree(task, series)
    yield classes.f1_scores(task, series)
    for number, each in enumerate(series[:MOST_MATRICES], start=1):
        yield classes.confusion(task, each, number)
    for number, each in enumerate(series, start=1):
        if picture := next(filter(None, (seed.read_picture() for seed in each.entry.seeds)), None):
            yield classes.embedding(task, each, number, picture)


def _name(entry: Entry, task: Task) -> str:
    return f"#{entry.rank} {entry.name}" if task.is_search and entry.rank else short(entry.label)
