"""A table in the terminal, and as Markdown, LaTeX and CSV. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Sequence

from rich.console import Console

from gnnrun.report.console import cell, new_table, printable, say
from gnnrun.report.entries import Task
from gnnrun.report.tables import Table, Text, judge
from gnnrun.report.wording import defuse

TERMINAL_STYLES = {"good": "green", "bad": "red", "weak": "yellow"}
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
    "†": r"$\dagger$",
    "–": "--",
}


def print_table(console: Console, table: Table) -> None:
    shown = new_table(table.headers, table.text_columns)
    for row in table.rows:
        # Without a terminal there is no bold, so stars stand in for it.
        plain = not console.is_terminal and not console.is_jupyter
        texts = [
            Text(f"**{text}**") if plain and style == "bold" else Text(text, style)
            for text, style in row
        ]
        shown.add_row(*(cell(text, TERMINAL_STYLES.get(style, style)) for text, style in texts))
    say(console)
    say(console, table.title, "bold")
    console.print(shown)
    for note in table.notes:
        console.print(cell(note, "dim"))


def as_markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*|<>\[\]&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _one_line(text))

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    rule = ["---"] * table.text_columns + ["---:"] * (len(table.headers) - table.text_columns)
    rows = [
        [f"**{escape(text)}**" if style == "bold" else escape(text) for text, style in row]
        for row in table.rows
    ]
    body = "\n".join(map(line, [list(map(escape, table.headers)), rule, *rows]))
    return (
        "\n\n".join([f"**{escape(table.title)}**", body, " ".join(map(escape, table.notes))]) + "\n"
    )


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
    lines = [
        r"% Needs \usepackage{booktabs}. Names outside the Latin script need XeLaTeX or LuaLaTeX.",
        r"\begin{table}",
        r"  \centering",
        f"  \\caption{{{escape(' '.join([table.title + '.', *table.notes]))}}}",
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


def as_csv(tasks: Sequence[Task]) -> str:
    """One row per entry, with scores as unrounded fractions."""
    records = []
    for task in tasks:
        for entry in task.entries:
            data, paper = entry.first.data, entry.first.cell
            record: dict[str, object] = {
                "model": entry.name,
                "dataset": task.label,
                **entry.settings,
            }
            record |= {"split": data and data.split, "metric": task.metric, "n": len(entry.runs)}
            for part in ("test", "val"):
                stat = entry.summary.get(f"{part}_{task.metric}")
                record[f"{part}_mean"] = stat and stat.mean
                record[f"{part}_std"] = stat.std if stat and stat.n > 1 else None
            if paper is None:
                record |= {"rank": entry.rank, "bold": entry.is_best, "p_value": entry.p_value}
            else:
                record["published_percent"] = paper.published and paper.published.mean
                record["gap_points"], record["verdict"] = judge(entry, task.metric)
            record["tested_with_val_labels"] = entry.first.tested_with_val_labels
            records.append(
                record | {"status": entry.problem or "ok", "command": "; ".join(entry.commands)}
            )
    text = io.StringIO()
    columns = list(dict.fromkeys(key for record in records for key in record))
    rows: list[Sequence[object]] = [
        columns,
        *([record.get(column) for column in columns] for record in records),
    ]
    csv.writer(text).writerows(
        [defuse(v) if isinstance(v, str) else v for v in row] for row in rows
    )
    return text.getvalue()


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))
