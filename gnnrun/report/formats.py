"""A table in the terminal, and as Markdown and CSV. Each escapes users' text."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text as RichText

from gnnrun.report.console import cell, new_table, one_line, say
from gnnrun.report.differences import differences
from gnnrun.report.entries import Benchmark, Entry
from gnnrun.report.extras import parameters, training_seconds
from gnnrun.report.tables import Table, judge, published_figure
from gnnrun.report.wording import defuse

TERMINAL_STYLES = {"good": "green", "bad": "red", "weak": "yellow"}
# An underscore between two letters or digits is not emphasis, so names like val_acc stay readable.
MARKDOWN_SIGNS = re.compile(r"[\\`*|<>\[\]&~$]|(?<![^\W_])_|_(?![^\W_])")


def print_table(console: Console, table: Table) -> None:
    shown = new_table(_headers(table, "\n"), table.text_columns)
    has_bold = console.is_terminal or console.is_jupyter

    def styled(text: str, style: str) -> RichText:
        if style == "bold" and not has_bold:
            return cell(f"**{text}**")
        return cell(text, TERMINAL_STYLES.get(style, style))

    for row in table.rows:
        shown.add_row(*(styled(*text) for text in row))
    say(console)
    say(console, table.title, "bold")
    console.print(shown)
    for note in [*table.notes, *table.advice]:
        console.print(cell(note, "dim"))


def as_markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return MARKDOWN_SIGNS.sub(r"\\\g<0>", one_line(text))

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    rule = ["---"] * table.text_columns + ["---:"] * (len(table.headers) - table.text_columns)
    rows = [
        [f"**{escape(text)}**" if style == "bold" else escape(text) for text, style in row]
        for row in table.rows
    ]
    headers = [escape(header) for header in _headers(table, " ")]
    body = "\n".join(line(cells) for cells in [headers, rule, *rows])
    notes = " ".join(escape(note) for note in [*table.notes, *table.advice])
    return f"**{escape(table.title)}**\n\n{body}\n\n{notes}\n"


def as_csv(benchmarks: Sequence[Benchmark], home: Path) -> str:
    """One row per entry, with scores as unrounded fractions."""
    records = []
    for benchmark in benchmarks:
        notes = " ".join(differences(benchmark))  # In each row, so that the file stays one table.
        records += [
            _record(entry, benchmark, home) | {"notes": notes} for entry in benchmark.entries
        ]
    columns = list(dict.fromkeys(key for record in records for key in record))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(defuse, columns))
    for record in records:
        values = map(record.get, columns)
        writer.writerow(defuse(value) if isinstance(value, str) else value for value in values)
    return text.getvalue()


def _record(entry: Entry, benchmark: Benchmark, home: Path) -> dict[str, object]:
    record: dict[str, object] = {"model": entry.name, "dataset": benchmark.label, **entry.settings}
    record["row"] = entry.label
    record["split"] = entry.first.data.split if entry.first.data else None
    record["metric"] = benchmark.metric
    record["n"] = len(entry.runs)
    for part in ("test", "val"):
        stat = entry.summary.get(f"{part}_{benchmark.metric}")
        record[f"{part}_mean"] = stat.mean if stat else None
        record[f"{part}_std"] = stat.std if stat and stat.n > 1 else None
    baseline = entry.summary.get(f"baseline_{benchmark.metric}")
    record["baseline"] = baseline.mean if baseline else None
    if benchmark.kind != "paper":
        record |= {"rank": entry.rank, "bold": entry.is_best, "p_value": entry.p_value}
    if entry.reference:
        record |= {"reference": entry.reference.label, "difference": entry.difference}
    if entry.first.cell:
        published = published_figure(entry, benchmark.metric)
        record["published_percent"] = published.mean if published else None
        record["gap_points"], record["verdict"] = judge(entry, benchmark.metric)
    record["parameters"] = parameters(entry) or None
    record["train_seconds"] = training_seconds(entry) or None
    record["tested_with_val_labels"] = entry.first.tested_with_val_labels
    record["status"] = entry.problem or "ok"
    record["command"] = "; ".join(entry.commands(home))
    return record


def _headers(table: Table, joint: str) -> list[str]:
    """For formats whose cells cannot span columns: a group's name goes with its first header."""
    if not table.groups:
        return table.headers
    above = [name if not index else "" for name, size in table.groups for index in range(size)]
    return [f"{name}{joint}{header}" for name, header in zip(above, table.headers, strict=True)]
