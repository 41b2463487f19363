"""The one table that a set of results calls for: a comparison, a ranking, or a paper's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gnnrun.config.metrics import METRICS, as_gain
from gnnrun.report.differences import differences
from gnnrun.report.entries import Benchmark, Entry, by_rank, group
from gnnrun.report.notes import baseline_notes, caveats, significance_notes, spread_notes
from gnnrun.report.wording import mean_and_spread, short_number, with_unit
from gnnrun.results import comparison
from gnnrun.results.records import Published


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


def build_table(benchmarks: Sequence[Benchmark]) -> Table:
    """Also ranks the entries and tests them against the best."""
    entries = [entry for benchmark in benchmarks for entry in benchmark.entries]
    if all(entry.first.cell for entry in entries):
        table = _paper_table(benchmarks)
    elif any(benchmark.is_ranking for benchmark in benchmarks):
        table = _ranking(benchmarks)
    else:
        table = _comparison(benchmarks)
    unlike = [note for benchmark in benchmarks for note in differences(benchmark)]
    table.notes = [
        *spread_notes(benchmarks),
        *table.notes,
        *baseline_notes(benchmarks),
        *unlike,
        *caveats(entries),
    ]
    return table


def judge(entry: Entry, metric: str) -> tuple[float | None, str]:
    """The gap in points to the published figure, and the verdict."""
    cell = entry.first.cell
    data = entry.first.data
    score = f"test_{metric}"
    if cell is None or data is None or not entry.runs:
        return None, entry.problem
    if cell.published is None:
        return None, entry.problem or "none published"
    if data.generated and entry.runs[0].parameters:  # A model without weights reads no features.
        return None, entry.problem or "none: generated"
    gap = 100 * entry.summary[score].mean - cell.published.mean
    return gap, entry.problem or comparison.verdict(entry.runs, score, cell.published)


def _comparison(benchmarks: Sequence[Benchmark]) -> Table:
    for benchmark in benchmarks:
        _rank(benchmark, f"test_{benchmark.metric}")
    entries = [entry for benchmark in benchmarks for entry in benchmark.entries]
    show_n = len({len(entry.runs) for entry in entries if not entry.problem}) > 1
    labels = dict.fromkeys(entry.label for entry in entries)
    rows = [[Text(label)] for label in labels]
    for benchmark in benchmarks:
        score = f"test_{benchmark.metric}"
        column = {
            entry.label: _score(entry, score, show_n, bold=entry.is_best)
            for entry in benchmark.entries
        }
        for row, label in zip(rows, labels, strict=True):
            row.append(column.get(label, Text("–")))
    headers = ["model", *(_heading(benchmark, benchmarks) for benchmark in benchmarks)]
    notes = significance_notes(benchmarks, "the best in its column")
    return Table(f"Test {_metric_name(benchmarks)}", headers, 1, rows, notes)


def _ranking(benchmarks: Sequence[Benchmark]) -> Table:
    entries = [entry for benchmark in benchmarks for entry in benchmark.entries]
    keys = list(dict.fromkeys(key for entry in entries for key in entry.settings))
    rows = []
    for benchmark in benchmarks:
        _rank(benchmark, f"val_{benchmark.metric}")
        for entry in by_rank(benchmark.entries):
            names = [str(entry.rank or ""), _heading(benchmark, benchmarks), entry.name]
            names += [short_number(entry.value_of(key)) for key in keys]
            val = _score(entry, f"val_{benchmark.metric}", show_n=False, bold=entry.is_best)
            test = mean_and_spread(entry.summary, f"test_{benchmark.metric}")
            rows.append([*map(Text, names), val, Text(test), Text(str(len(entry.runs)))])
    headers = ["rank", "dataset", "model", *keys, "validation", "test", "n"]
    notes = ["Settings are ranked on validation; the test score plays no part."]
    if len({len(entry.runs) for entry in entries if entry.rank}) > 1:
        notes.append("Entries differ in n, and one with few runs may rank high by luck.")
    notes += significance_notes(benchmarks, "the best validation score on its dataset")
    title = f"Ranked by validation {_metric_name(benchmarks)}"
    return Table(title, headers, 3 + len(keys), rows, notes)


def _paper_table(benchmarks: Sequence[Benchmark]) -> Table:
    placed = [(entry, benchmark) for benchmark in benchmarks for entry in benchmark.entries]
    cells = [entry.first.cell for entry, _ in placed if entry.first.cell]
    by_row = group(placed, lambda pair: pair[0].name)
    rows = [_paper_row(entry, benchmark) for pairs in by_row.values() for entry, benchmark in pairs]
    notes = [comparison.VERDICT_RULE]
    if any(cell.published and cell.published.second_hand for cell in cells):
        notes.append("* Second-hand: not read in the paper itself.")
    by_metric = group(benchmarks, lambda benchmark: METRICS[benchmark.metric].title)
    for metric, scored in by_metric.items() if len(by_metric) > 1 else ():
        names = dict.fromkeys(each.entries[0].first.dataset for each in scored)
        notes.append(f"The score is {metric} on {', '.join(names)}.")
    if changes := dict.fromkeys(change for cell in cells for change in cell.changes):
        notes.append(f"These runs depart from the recipes: {' '.join(changes)}.")
    title = "; ".join(dict.fromkeys(cell.title for cell in cells))
    headers = ["model", "dataset", "measured", "n", "published", "gap", "verdict"]
    return Table(f"{title}: test {_metric_name(benchmarks)}", headers, 2, rows, notes)


def _paper_row(entry: Entry, benchmark: Benchmark) -> list[Text]:
    assert entry.first.cell is not None
    gap, verdict = judge(entry, benchmark.metric)
    has_namesake = sum(other.name == entry.name for other in benchmark.entries) > 1
    return [
        Text(entry.label if has_namesake else entry.name),
        Text(benchmark.label.partition(", ")[0]),
        Text(mean_and_spread(entry.summary, f"test_{benchmark.metric}")),
        Text(str(len(entry.runs))),
        Text(_published(entry.first.cell.published)),
        Text("–" if gap is None else f"{gap:+.2f}"),
        Text(verdict, {"match": "good", "miss": "bad"}.get(verdict, "weak")),
    ]


def _rank(benchmark: Benchmark, score: str) -> None:
    """Rank the entries that have the score for every seed. Averaging only the seeds that did not
    fail would flatter an entry."""

    def is_whole(entry: Entry) -> bool:
        stat = entry.summary.get(score)
        return not entry.problem and stat is not None and stat.n == len(entry.runs)

    whole = [entry for entry in benchmark.entries if is_whole(entry)]
    whole.sort(key=lambda entry: -as_gain(score, entry.summary[score].mean))
    for rank, entry in enumerate(whole, start=1):
        entry.rank = rank
    if len(whole) > 1:
        best, *others = whole
        p_values = comparison.tests_against_best(best.runs, [entry.runs for entry in others], score)
        best.is_best = any(p is not None for p in p_values)
        for entry, p in zip(others, p_values, strict=True):
            entry.p_value = p
            entry.is_best = p is not None and p >= comparison.SIGNIFICANCE


def _score(entry: Entry, score: str, show_n: bool, bold: bool) -> Text:
    text = mean_and_spread(entry.summary, score)
    if entry.problem:
        return Text(f"{text} ({entry.problem})" if entry.runs else entry.problem, "bad")
    if show_n:
        text += f" (n={len(entry.runs)})"
    if entry.first.tested_with_val_labels:
        text += " †"
    return Text(text, "bold" if bold else "")


def _published(figure: Published | None) -> str:
    if figure is None:
        return "–"
    text = str(figure.mean)
    if figure.std is not None:
        text += f" ± {figure.std}"
    if figure.se is not None:
        text += f" ± {figure.se} (s.e.)"
    return f"{text}*" if figure.second_hand else text


def _metric_name(benchmarks: Sequence[Benchmark]) -> str:
    metrics = {benchmark.metric for benchmark in benchmarks}
    return with_unit(METRICS[min(metrics)].title if len(metrics) == 1 else "score", metrics)


def _heading(benchmark: Benchmark, benchmarks: Sequence[Benchmark]) -> str:
    metrics_differ = len({each.metric for each in benchmarks}) > 1
    if metrics_differ:
        return f"{benchmark.label} ({METRICS[benchmark.metric].title})"
    return benchmark.label
