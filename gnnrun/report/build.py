"""Stored results -> the table in the terminal, and the report's files."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from gnnrun.files import write_atomically
from gnnrun.report import formats
from gnnrun.report.console import say
from gnnrun.report.entries import arrange
from gnnrun.report.tables import build_table
from gnnrun.results.records import Result


def publish(results: Sequence[Result], folder: Path, console: Console) -> None:
    tasks = arrange(results)
    table = build_table(tasks)
    formats.print_table(console, table)
    say(console)
    for task in tasks:
        for entry in task.entries:
            if task.is_search and entry.rank == 1:
                say(console, f"Best on {task.label}: {entry.commands[0]}")

    write_atomically(folder / "table.md", formats.as_markdown(table))
    write_atomically(folder / "table.tex", formats.as_latex(table))
    write_atomically(folder / "table.csv", formats.as_csv(tasks))
    from gnnrun.report.page import write_page  # Loads Matplotlib, once the table is on screen.

    write_page(table, tasks, folder)
    others = "table.md, table.csv, table.tex and figures"
    say(console, f"Report: {folder / 'report.html'} (beside {others})")
