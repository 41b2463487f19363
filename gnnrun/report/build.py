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

FILES = ("table.md", "table.csv", "table.tex", "report.html")


def publish(
    results: Sequence[Result], folder: Path, console: Console, metric: str | None = None
) -> None:
    benchmarks = arrange(results, metric)
    table = build_table(benchmarks)
    formats.print_table(console, table)
    say(console)
    for benchmark in benchmarks:
        for entry in benchmark.entries:
            if benchmark.is_ranking and entry.rank == 1:
                say(console, f"Best on {benchmark.label}: {entry.commands[0]}")

    table_files = [
        write_beside(folder / "table.md", formats.as_markdown(table)),
        write_beside(folder / "table.csv", formats.as_csv(benchmarks)),
        write_beside(folder / "table.tex", formats.as_latex(table)),
    ]
    from gnnrun.report.page import write_page  # Loads Matplotlib, once the table is on screen.

    page = write_page(table, benchmarks, folder)
    table_names = [path.name for path in table_files]
    say(console, f"Report: {page} (beside {', '.join(table_names)} and figures)")
    written = {*table_names, page.name}
    kept = ", ".join(name for name in FILES if name not in written)
    if kept:
        say(console, f"Left as they were, as they may have been edited: {kept}", "yellow")
