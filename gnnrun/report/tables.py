"""The one table that a set of results calls for: a comparison, a ranking, or a paper's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gnnrun.report.entries import Entry, Task, group
from gnnrun.report.wording import VAL_LABELS_NOTE, mean_and_spread, short_number
from gnnrun.results import comparison
from gnnrun.results.records import METRIC_NAMES, Published
from gnnrun.results.statistics import what_varies

FEW_RUNS = 5
TEST_NOTE = "two-sided paired t-tests over shared seeds and splits, Holm-corrected, at the 5% level"


class Text(NamedTuple):
    text: str
    style: str = ""  # bold, good, bad or weak


@dataclass
class Table:
    title: str
    headers: list[str]
    text_columns: int  # The rest hold numbers.
    rows: list[list[Text]]
    notes: list[str]


def build_table(tasks: Sequence[Task]) -> Table:
    """Also ranks the entries and tests them against the best."""
    entries = [entry for task in tasks for entry in task.entries]
    if all(entry.first.cell for entry in entries):
        table = _paper_table(tasks)
    elif any(task.is_search for task in tasks):
        table = _ranking(tasks)
    else:
        table = _comparison(tasks)
    table.notes = [*_spread_notes(tasks), *table.notes, *_caveats(entries)]
    return table


def judge(entry: Entry, metric: str) -> tuple[float | None, str]:
    """The gap in points to the published figure, and the verdict."""
    cell, data, score = entry.first.cell, entry.first.data, f"test_{metric}"
    if cell is None or data is None or not entry.runs:
        return None, entry.problem
    if cell.published is None:
        return None, entry.problem or "none published"
    if data.generated and entry.runs[0].parameters:  # A model without weights reads no features.
        return None, entry.problem or "none: generated"
    gap = 100 * entry.summary[score].mean - cell.published.mean
    return gap, entry.problem or comparison.verdict(entry.runs, score, cell.published)


def _comparison(tasks: Sequence[Task]) -> Table:
    for task in tasks:
        _rank(task, f"test_{task.metric}")
    entries = [entry for task in tasks for entry in task.entries]
    show_n = len({len(entry.runs) for entry in entries if not entry.problem}) > 1
    cells = [
        {
            entry.label: _score(entry, f"test_{task.metric}", show_n, entry.is_best)
            for entry in task.entries
        }
        for task in tasks
    ]
    labels = dict.fromkeys(entry.label for entry in entries)
    rows = [[Text(label), *(column.get(label, Text("–")) for column in cells)] for label in labels]
    notes = _test_notes(tasks, "the best in its column")
    return Table(
        f"Test {_metric_name(tasks)}, %",
        ["model", *(_heading(task, tasks) for task in tasks)],
        1,
        rows,
        notes,
    )


def _ranking(tasks: Sequence[Task]) -> Table:
    keys = list(
        dict.fromkeys(key for task in tasks for entry in task.entries for key in entry.settings)
    )
    rows = []
    for task in tasks:
        _rank(task, f"val_{task.metric}")
        for entry in sorted(task.entries, key=lambda entry: entry.rank or len(task.entries) + 1):
            names = [str(entry.rank or ""), _heading(task, tasks), entry.name]
            names += [short_number(entry.settings.get(key, "default")) for key in keys]
            val = _score(entry, f"val_{task.metric}", False, entry.is_best)
            test = mean_and_spread(entry.summary.get(f"test_{task.metric}"))
            rows.append([*map(Text, names), val, Text(test), Text(str(len(entry.runs)))])
    headers = ["rank", "dataset", "model", *keys, "validation", "test", "n"]
    notes = ["Settings are ranked on validation; the test score plays no part."]
    notes += _test_notes(tasks, "the best validation score on its dataset")
    return Table(
        f"Ranked by validation {_metric_name(tasks)}, %", headers, 3 + len(keys), rows, notes
    )


def _paper_table(tasks: Sequence[Task]) -> Table:
    placed = [(entry, task) for task in tasks for entry in task.entries]
    cells = [entry.first.cell for entry, _ in placed if entry.first.cell]
    rows = []
    for same_row in group(placed, lambda pair: pair[0].name).values():
        for entry, task in same_row:
            assert entry.first.cell is not None
            gap, verdict = judge(entry, task.metric)
            texts = [
                entry.name,
                task.label.partition(", ")[0],
                mean_and_spread(entry.summary.get(f"test_{task.metric}")),
                str(len(entry.runs)),
                _published(entry.first.cell.published),
                "–" if gap is None else f"{gap:+.2f}",
            ]
            rows.append(
                [
                    *map(Text, texts),
                    Text(verdict, {"match": "good", "miss": "bad"}.get(verdict, "weak")),
                ]
            )
    notes = [comparison.VERDICT_RULE]
    if any(cell.published and cell.published.second_hand for cell in cells):
        notes.append("* Second-hand: not read in the paper itself.")
    if changes := dict.fromkeys(change for cell in cells for change in cell.changes):
        notes.append(f"These runs depart from the recipes: {' '.join(changes)}.")
    title = "; ".join(dict.fromkeys(cell.title for cell in cells))
    headers = ["model", "dataset", "measured", "n", "published", "gap", "verdict"]
    return Table(f"{title}: test {_metric_name(tasks)}, %", headers, 2, rows, notes)


def _rank(task: Task, score: str) -> None:
    """Only whole entries compete: dropping the seeds that failed would flatter the rest."""
    whole = [entry for entry in task.entries if not entry.problem and score in entry.summary]
    whole = [entry for entry in whole if entry.summary[score].n == len(entry.runs)]
    whole.sort(key=lambda entry: -entry.summary[score].mean)
    for rank, entry in enumerate(whole, start=1):
        entry.rank = rank
    if len(whole) > 1:
        best, *others = whole
        p_values = comparison.tests_against_best(best.runs, [entry.runs for entry in others], score)
        best.is_best = any(p is not None for p in p_values)
        for entry, p in zip(others, p_values, strict=True):
            entry.p_value, entry.is_best = p, p is not None and p >= comparison.SIGNIFICANCE


def _score(entry: Entry, score: str, show_n: bool, bold: bool) -> Text:
    text = mean_and_spread(entry.summary.get(score))
    if entry.problem:
        return Text(f"{text} ({entry.problem})" if entry.runs else entry.problem, "bad")
    text += f" (n={len(entry.runs)})" * show_n + " †" * entry.first.tested_with_val_labels
    return Text(text, "bold" if bold else "")


def _published(figure: Published | None) -> str:
    if figure is None:
        return "–"
    text = f"{figure.mean}" + (f" ± {figure.std}" if figure.std is not None else "")
    return (
        text
        + (f" ± {figure.se} (s.e.)" if figure.se is not None else "")
        + "*" * figure.second_hand
    )


def _metric_name(tasks: Sequence[Task]) -> str:
    metrics = {task.metric for task in tasks}
    return METRIC_NAMES[metrics.pop()] if len(metrics) == 1 else "score"


def _heading(task: Task, tasks: Sequence[Task]) -> str:
    return (
        f"{task.label} ({METRIC_NAMES[task.metric]})"
        if _metric_name(tasks) == "score"
        else task.label
    )


def _spread_notes(tasks: Sequence[Task]) -> list[str]:
    scored = [(task, entry) for task in tasks for entry in task.entries if entry.runs]
    repeated = [(task, entry) for task, entry in scored if len(entry.runs) > 1]
    notes = []
    if repeated:
        kinds = sorted({what_varies(entry.runs) for _, entry in repeated}, key=len)
        over = kinds[0] if len(kinds) == 1 else "seeds, and over splits where those vary"
        counts = {len(entry.runs) for _, entry in scored}
        size = f", n = {counts.pop()}" if len(counts) == 1 else ""
        notes.append(f"Mean ± sample standard deviation over {over}{size}.")
    elif scored:
        notes.append("One run each. Add runs=10 for a mean, its spread and significance tests.")
    by_split = group(scored, lambda pair: pair[1].first.data.split if pair[1].first.data else "")
    splits = [
        f"{split} ({', '.join(dict.fromkeys(entry.first.dataset for _, entry in pairs))})"
        for split, pairs in by_split.items()
    ]
    return [*notes, f"Split: {'; '.join(splits)}."] if splits else notes


def _test_notes(tasks: Sequence[Task], best: str) -> list[str]:
    rivals = [entry for task in tasks for entry in task.entries if (entry.rank or 0) > 1]
    if all(entry.p_value is None for entry in rivals):
        return []
    notes = [f"Bold: not significantly worse than {best} ({TEST_NOTE})."]
    if any(entry.is_best and len(entry.runs) < FEW_RUNS for entry in rivals):
        notes.append("With so few runs, even a large difference may not be significant.")
    if untested := dict.fromkeys(entry.label for entry in rivals if entry.p_value is None):
        notes.append(
            f"Not tested, for lack of two seeds shared with the best: {', '.join(untested)}."
        )
    return notes


def _caveats(entries: Sequence[Entry]) -> list[str]:
    results = [result for entry in entries for result in entry.results]
    notes = []
    if shown := dict.fromkeys(e.name for e in entries if e.first.tested_with_val_labels):
        notes.append(f"† {', '.join(shown)}: {VAL_LABELS_NOTE.lower()}")
    if any(result.data and result.data.generated for result in results):
        notes.append("Scores on generated data say nothing about any real dataset.")
    if any(len(entry.results) > 1 for entry in entries):
        notes.append("Jobs with the same settings, data and split are pooled, each seed once.")
    if any(entry.problem == "not run" for entry in entries):
        notes.append("Not run: the dataset's files are missing and could not be downloaded.")
    return notes
