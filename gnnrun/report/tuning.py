"""What a report says about tuned models: the protocol, and tables of spaces and winners."""

import re
from collections.abc import Iterator, Sequence

from gnnrun.report.entries import Benchmark, Entry, group
from gnnrun.report.tables import Table, Text
from gnnrun.report.wording import score_text
from gnnrun.results.identity import typed_settings
from gnnrun.results.records import Tuning

Cell = tuple[Benchmark, Entry, Tuning]


def tuned_cells(benchmarks: Sequence[Benchmark]) -> list[Cell]:
    cells = []
    for benchmark in benchmarks:
        for entry in benchmark.entries:
            if tuning := next((each.tuning for each in entry.results if each.tuning), None):
                cells.append((benchmark, entry, tuning))
    return cells


def protocol_notes(benchmarks: Sequence[Benchmark]) -> list[str]:
    cells = tuned_cells(benchmarks)
    if not cells:
        return []
    everyone = sum(len(benchmark.entries) for benchmark in benchmarks)
    by_trials = group(cells, lambda cell: str(len(cell[2].scores)))
    notes = []
    for trials, own in by_trials.items():
        budget = "1 trial" if trials == "1" else f"{trials} trials"
        who = "Each model" if len(own) == everyone else f"Each of {_names(own)}"
        notes.append(
            f"{who} was tuned on validation, with {budget} per dataset, and its best "
            "settings were trained again on fresh seeds. Only those runs were tested."
        )
    by_splits = group(cells, lambda cell: str(cell[2].splits))
    for splits, own in by_splits.items():
        if int(splits) > 1:
            notes.append(
                f"On {_datasets(own)}, trials were compared by their mean over {splits} splits."
            )
    if overlapping := [cell for cell in cells if cell[2].overlaps]:
        notes.append(
            f"The splits of {_datasets(overlapping)} overlap: some test nodes were validation "
            "nodes of other splits during tuning."
        )
    return notes


def settings_tables(benchmarks: Sequence[Benchmark], label: str) -> list[Table]:
    """For an appendix. Each model has its own table, as one for all would not fit on a page."""
    by_model = group(tuned_cells(benchmarks), lambda cell: cell[1].label)
    return [
        _settings_table(model, cells, f"{label}-settings-{number}")
        for number, (model, cells) in enumerate(by_model.items(), start=1)
    ]


def _settings_table(model: str, cells: Sequence[Cell], label: str) -> Table:
    columns = [benchmark.label for benchmark, _, _ in cells]
    values: dict[tuple[str, str], dict[str, str]] = {}
    for describe in (_winning_settings, _outcome):
        for benchmark, entry, tuning in cells:
            for key, space, value in describe(entry, tuning):
                values.setdefault((key, space), {})[benchmark.label] = value
    rows = [
        [*map(Text, names), *(Text(found.get(column, "–")) for column in columns)]
        for names, found in values.items()
    ]
    title = f"Search space and chosen settings of {model}"
    return Table(title, ["setting", "space", *columns], 2, rows, [], label=label)


def _winning_settings(entry: Entry, tuning: Tuning) -> Iterator[tuple[str, str, str]]:
    typed = typed_settings(entry.first)
    for key, space in tuning.space.items():
        yield key, _in_words(space), typed.get(key, "–")


def _outcome(entry: Entry, tuning: Tuning) -> Iterator[tuple[str, str, str]]:
    scores = [score for score in tuning.scores if score is not None]
    failed = len(tuning.scores) - len(scores) - tuning.pruned
    yield "trials finished", "", str(len(scores))
    yield "trials stopped early", "", str(tuning.pruned)
    yield "trials failed", "", str(failed)
    if scores:
        metric = entry.first.metric
        yield "best validation score", "", score_text(metric, tuning.best_scores(metric)[-1] or 0)


def _in_words(space: str) -> str:
    """A range in Hydra's grammar, as a paper would give it."""
    if ends := re.search(r"(?:interval|range)\(([^,()=]+),([^,()=]+)(?:,([^()=]+))?\)", space):
        step = f", in steps of {ends[3].strip()}" if ends[3] else ""
        scale = ", log scale" if re.search(r"\blog\b", space) else ""
        return f"{ends[1].strip()} to {ends[2].strip()}{step}{scale}"
    if listed := re.fullmatch(r"choice\((.*)\)", space):
        return listed[1]
    return space if re.search(r"[(,]", space) else "fixed"


def _names(cells: Sequence[Cell]) -> str:
    return ", ".join(dict.fromkeys(entry.label for _, entry, _ in cells))


def _datasets(cells: Sequence[Cell]) -> str:
    return ", ".join(dict.fromkeys(benchmark.label for benchmark, _, _ in cells))
