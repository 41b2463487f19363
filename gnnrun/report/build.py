"""Stored results -> the table in the terminal, and the report's files."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from gnnrun.outputs import write_beside
from gnnrun.report import auto, formats, tuning
from gnnrun.report.console import say
from gnnrun.report.entries import arrange
from gnnrun.report.tables import build_table
from gnnrun.results.folders import AUTO, read_auto
from gnnrun.results.records import Result

FILES = ("table.md", "table.csv", "table.tex", "report.html")


def publish(
    results: Sequence[Result], folder: Path, console: Console, metric: str | None = None
) -> None:
    benchmarks = arrange(results, metric)
    table = build_table(benchmarks)
    home = Path(results[0].folder)
    is_auto = len(results) == 1 and results[0].runs and (home / AUTO).exists()
    plan = read_auto(home) if is_auto else None
    if plan is not None:
        formats.print_table(console, auto.leaderboard(plan))
        table.notes = auto.findings(results[0], plan, benchmarks[0].metric)
    table.notes += tuning.protocol_notes(benchmarks)
    formats.print_table(console, table)
    if plan is not None:
        say(console, f"To train the best single model: {auto.best_command(plan)}")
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
    if settings := tuning.settings_table(benchmarks):
        table_files.append(write_beside(folder / "settings.md", formats.as_markdown(settings)))
        table_files.append(write_beside(folder / "settings.tex", formats.as_latex(settings)))
    from gnnrun.report.page import write_page  # Loads Matplotlib, once the table is on screen.

    page = write_page(table, benchmarks, folder, plan)
    table_names = [path.name for path in table_files]
    say(console, f"Report: {page} (beside {', '.join(table_names)} and figures)")
    written = {*table_names, page.name}
    kept = ", ".join(name for name in FILES if name not in written)
    if kept:
        say(console, f"Left as they were, as they may have been edited: {kept}", "yellow")
