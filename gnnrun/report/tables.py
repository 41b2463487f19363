"""The one table of a report: a comparison, an ablation, a ranking, or a paper's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gnnrun.config.metrics import METRICS
from gnnrun.report.differences import differences
from gnnrun.report.entries import Benchmark, Entry, by_rank, group
from gnnrun.report.extras import HEADERS, extra_notes, extra_text
from gnnrun.report.notes import (
    advice,
    baseline_notes,
    caveats,
    significance_notes,
    spread_notes,
    variant_notes,
)
from gnnrun.report.significance import measure_variants, rank_entries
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
    advice: list[str] = field(default_factory=list)  # Notes that a paper's caption leaves out.
    # A line above the headers: each name, with the number of columns under it.
    groups: list[tuple[str, int]] = field(default_factory=list)
    label: str = "tab:results"  # For LaTeX.


def build_table(benchmarks: Sequence[Benchmark], extras: Sequence[str] = ()) -> Table:
    """Also ranks the entries and tests them against the best, or against their references."""
    entries = [entry for benchmark in benchmarks for entry in benchmark.entries]
    builders = {"paper": _paper_table, "ranking": _ranking}
    table = builders.get(benchmarks[0].kind, _comparison)(benchmarks, extras)
    unlike = [note for benchmark in benchmarks for note in differences(benchmark)]
    table.notes = [
        *spread_notes(benchmarks),
        *table.notes,
        *extra_notes(benchmarks, extras),
        *baseline_notes(benchmarks),
        *unlike,
        *caveats(entries),
    ]
    table.advice = advice(benchmarks)
    return table


def published_figure(entry: Entry, metric: str) -> Published | None:
    """The figure to set beside the entry's score, which must be of the same metric."""
    cell = entry.first.cell
    if cell is None or (entry.runs and metric != (cell.metric or entry.first.metric)):
        return None
    return cell.published


def judge(entry: Entry, metric: str) -> tuple[float | None, str]:
    """The gap in points to the published figure, and the verdict."""
    cell = entry.first.cell
    data = entry.first.data
    score = f"test_{metric}"
    if cell is None or data is None or not entry.runs:
        return None, entry.problem
    published = published_figure(entry, metric)
    if published is None:
        return None, entry.problem or "none published"
    if data.generated and entry.runs[0].parameters:  # A model without weights reads no features.
        return None, entry.problem or "none: generated"
    gap = 100 * entry.summary[score].mean - published.mean
    return gap, entry.problem or comparison.verdict(entry.runs, score, published)


def _comparison(benchmarks: Sequence[Benchmark], extras: Sequence[str]) -> Table:
    """Test scores, with a group of columns for each benchmark. An ablation has no best row."""
    entries = [entry for benchmark in benchmarks for entry in benchmark.entries]
    show_n = len({len(entry.runs) for entry in entries if not entry.problem}) > 1
    labels = _row_order(entries)
    rows = [[Text(label)] for label in labels]
    headers, groups = ["model"], [("", 1)]
    for benchmark in benchmarks:
        metric = benchmark.metric
        if benchmark.kind != "ablation":
            rank_entries(benchmark, f"test_{metric}")
        measure_variants(benchmark)
        columns = [*_variant_columns(benchmark), *extras]
        headers += [METRICS[metric].title, *(HEADERS[column] for column in columns)]
        groups.append((benchmark.label, 1 + len(columns)))
        by_label = {entry.label: entry for entry in benchmark.entries}
        for row, label in zip(rows, labels, strict=True):
            if entry := by_label.get(label):
                row.append(_score(entry, f"test_{metric}", show_n, bold=entry.is_best))
                row += _extra_cells(entry, benchmark, columns)
            else:
                row += [Text("–"), *[Text("")] * len(columns)]
    if len(headers) == len(groups) and len({each.metric for each in benchmarks}) == 1:
        headers, groups = ["model", *(each.label for each in benchmarks)], []
    notes = significance_notes(benchmarks, "the best in its column") + variant_notes(benchmarks)
    return Table(f"Test {_metric_name(benchmarks)}", headers, 1, rows, notes, groups=groups)


def _row_order(entries: Sequence[Entry]) -> list[str]:
    """As the user asked, and otherwise with each model's variants below it."""
    by_model = group(entries, lambda entry: entry.name).values()
    together = [entry for own in by_model for entry in own]
    return list(dict.fromkeys(e.label for e in sorted(together, key=lambda entry: entry.place)))


def _variant_columns(benchmark: Benchmark) -> list[str]:
    if not any(entry.reference for entry in benchmark.entries):
        return []
    return ["difference", "p"] if benchmark.kind == "ablation" else ["difference"]


def _extra_cells(entry: Entry, benchmark: Benchmark, columns: Sequence[str]) -> list[Text]:
    return [Text(extra_text(column, entry, benchmark.metric)) for column in columns]


def _ranking(benchmarks: Sequence[Benchmark], extras: Sequence[str]) -> Table:
    entries = [entry for benchmark in benchmarks for entry in benchmark.entries]
    keys = list(dict.fromkeys(key for entry in entries for key in entry.settings))
    rows = []
    for benchmark in benchmarks:
        rank_entries(benchmark, f"val_{benchmark.metric}")
        for entry in by_rank(benchmark.entries):
            names = [str(entry.rank or ""), _heading(benchmark, benchmarks), entry.short_label]
            names += [short_number(entry.value_of(key)) for key in keys]
            val = _score(entry, f"val_{benchmark.metric}", show_n=False, bold=entry.is_best)
            test = mean_and_spread(entry.summary, f"test_{benchmark.metric}")
            scores = [val, Text(test), Text(str(len(entry.runs)))]
            rows.append([*map(Text, names), *scores, *_extra_cells(entry, benchmark, extras)])
    headers = ["rank", "dataset", "model", *keys, "validation", "test", "n"]
    headers += [HEADERS[column] for column in extras]
    notes = ["Settings are ranked on validation; the test score plays no part."]
    if len({len(entry.runs) for entry in entries if entry.rank}) > 1:
        notes.append("Entries differ in n, and one with few runs may rank high by luck.")
    notes += significance_notes(benchmarks, "the best validation score on its dataset")
    title = f"Ranked by validation {_metric_name(benchmarks)}"
    return Table(title, headers, 3 + len(keys), rows, notes)


def _paper_table(benchmarks: Sequence[Benchmark], extras: Sequence[str]) -> Table:
    placed = [(entry, benchmark) for benchmark in benchmarks for entry in benchmark.entries]
    cells = [entry.first.cell for entry, _ in placed if entry.first.cell]
    by_row = group(sorted(placed, key=lambda pair: pair[0].place), lambda pair: pair[0].name)
    rows = [
        _paper_row(entry, benchmark) + _extra_cells(entry, benchmark, extras)
        for pairs in by_row.values()
        for entry, benchmark in pairs
    ]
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
    headers += [HEADERS[column] for column in extras]
    return Table(f"{title}: test {_metric_name(benchmarks)}", headers, 2, rows, notes)


def _paper_row(entry: Entry, benchmark: Benchmark) -> list[Text]:
    gap, verdict = judge(entry, benchmark.metric)
    has_namesake = sum(other.name == entry.name for other in benchmark.entries) > 1
    return [
        Text(entry.label if has_namesake else entry.short_label),
        Text(benchmark.title or _without_split(benchmark)),
        Text(mean_and_spread(entry.summary, f"test_{benchmark.metric}")),
        Text(str(len(entry.runs))),
        Text(_published(published_figure(entry, benchmark.metric))),
        Text("–" if gap is None else f"{gap:+.2f}"),
        Text(verdict, {"match": "good", "miss": "bad"}.get(verdict, "weak")),
    ]


def _without_split(benchmark: Benchmark) -> str:
    """A paper's row implies its split."""
    data = benchmark.entries[0].first.data
    return benchmark.name.replace(f", {data.split}", "") if data else benchmark.name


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
