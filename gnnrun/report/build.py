"""Stored results -> the table in the terminal, and the report's files."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from gnnrun.outputs import write_beside
from gnnrun.report import formats
from gnnrun.report.console import say
from gnnrun.report.entries import arrange
from gnnrun.report.tables import build_table
from gnnrun.results.records import Result

TABLES = ("table.md", "table.csv", "table.tex")
FILES = (*TABLES, "report.html")


def publish(results: Sequence[Result], folder: Path, console: Console) -> None:
    benchmarks = arrange(results)
    table = build_table(benchmarks)
    formats.print_table(console, table)
    say(console)
    for benchmark in benchmarks:
        for entry in benchmark.entries:
            if benchmark.is_search and entry.rank == 1:
                say(console, f"Best on {benchmark.label}: {entry.commands[0]}")

    texts = formats.as_markdown(table), formats.as_csv(benchmarks), formats.as_latex(table)
    paths = [write_beside(folder / name, text) for name, text in zip(TABLES, texts, strict=True)]
    from gnnrun.report.page import write_page  # Loads Matplotlib, once the table is on screen.

    page, names = write_page(table, benchmarks, folder), [path.name for path in paths]
    say(console, f"Report: {page} (beside {', '.join(names)} and figures)")
    if kept := [name for name in FILES if name not in (*names, page.name)]:
        say(
            console, f"Left as they were, as they may have been edited: {', '.join(kept)}", "yellow"
        )
