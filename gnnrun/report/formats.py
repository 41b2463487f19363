"""A table in the terminal, and as Markdown, LaTeX and CSV. Each escapes users' text."""

import csv
import io
import re
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text as RichText

from gnnrun.report.console import cell, new_table, printable, say
from gnnrun.report.differences import differences
from gnnrun.report.entries import Benchmark, Entry
from gnnrun.report.tables import Table, Text, judge
from gnnrun.report.wording import defuse

TERMINAL_STYLES = {"good": "green", "bad": "red", "weak": "yellow"}
# An underscore between two letters or digits is not emphasis, so names like val_acc stay readable.
MARKDOWN_SIGNS = re.compile(r"[\\`*|<>\[\]&~$]|(?<![^\W_])_|_(?![^\W_])")
LATEX_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # After a line break they would be its argument.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "²": r"$^2$",
    "†": r"$\dagger$",
    "–": "--",
}


def print_table(console: Console, table: Table) -> None:
    shown = new_table(table.headers, table.text_columns)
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
    for note in table.notes:
        console.print(cell(note, "dim"))


def as_markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return MARKDOWN_SIGNS.sub(r"\\\g<0>", _one_line(text))

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    rule = ["---"] * table.text_columns + ["---:"] * (len(table.headers) - table.text_columns)
    rows = [
        [f"**{escape(text)}**" if style == "bold" else escape(text) for text, style in row]
        for row in table.rows
    ]
    headers = [escape(header) for header in table.headers]
    body = "\n".join(line(cells) for cells in [headers, rule, *rows])
    notes = " ".join(escape(note) for note in table.notes)
    return f"**{escape(table.title)}**\n\n{body}\n\n{notes}\n"


def as_latex(table: Table) -> str:
    def escape(text: str) -> str:
        return _one_line(text).translate(str.maketrans(LATEX_ESCAPES))

    def line(cells: Sequence[Text]) -> str:
        texts = (
            f"\\textbf{{{escape(text)}}}" if style == "bold" else escape(text)
            for text, style in cells
        )
        return f"    {' & '.join(texts)} \\\\"

    alignment = "l" * table.text_columns + "r" * (len(table.headers) - table.text_columns)
    caption = escape(" ".join([f"{table.title}.", *table.notes]))
    lines = [
        r"% Needs \usepackage{booktabs}. Names outside the Latin script need XeLaTeX or LuaLaTeX.",
        r"\begin{table}",
        r"  \centering",
        f"  \\caption{{{caption}}}",
        f"  \\begin{{tabular}}{{{alignment}}}",
        r"    \toprule",
        line([Text(header) for header in table.headers]),
        r"    \midrule",
        *map(line, table.rows),
        r"    \bottomrule",
        r"  \end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def as_csv(benchmarks: Sequence[Benchmark]) -> str:
    """One row per entry, with scores as unrounded fractions."""
    records = []
    for benchmark in benchmarks:
        notes = " ".join(differences(benchmark))  # In each row, so that the file stays one table.
        records += [_record(entry, benchmark) | {"notes": notes} for entry in benchmark.entries]
    columns = list(dict.fromkeys(key for record in records for key in record))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(defuse, columns))
    for record in records:
        values = map(record.get, columns)
        writer.writerow(defuse(value) if isinstance(value, str) else value for value in values)
    return text.getvalue()


def _record(entry: Entry, benchmark: Benchmark) -> dict[str, object]:
    record: dict[str, object] = {"model": entry.name, "dataset": benchmark.label, **entry.settings}
    record["split"] = entry.first.data.split if entry.first.data else None
    record["metric"] = benchmark.metric
    record["n"] = len(entry.runs)
    for part in ("test", "val"):
        stat = entry.summary.get(f"{part}_{benchmark.metric}")
        record[f"{part}_mean"] = stat.mean if stat else None
        record[f"{part}_std"] = stat.std if stat and stat.n > 1 else None
    baseline = entry.summary.get(f"baseline_{benchmark.metric}")
    record["baseline"] = baseline.mean if baseline else None
    if entry.first.cell is None:
        record |= {"rank": entry.rank, "bold": entry.is_best, "p_value": entry.p_value}
    else:
        published = entry.first.cell.published
        record["published_percent"] = published.mean if published else None
        record["gap_points"], record["verdict"] = judge(entry, benchmark.metric)
    record["tested_with_val_labels"] = entry.first.tested_with_val_labels
    record["status"] = entry.problem or "ok"
    record["command"] = "; ".join(entry.commands)
    return record


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))
