"""Stored results -> the table in the terminal, and the report's files."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from gnnrun.outputs import write_beside
from gnnrun.report import auto, formats, tuning
from gnnrun.report.console import say
from gnnrun.report.entries import arrange, has_drawn_values
from gnnrun.report.latex import as_latex
from gnnrun.report.layout import Layout, apply_layout
from gnnrun.report.references import choose_references
from gnnrun.report.tables import build_table
from gnnrun.report.wording import command, slug
from gnnrun.results.folders import AUTO, read_auto
from gnnrun.results.records import Result

FILES = ("table.md", "table.csv", "table.tex", "report.html")


def publish(
    results: Sequence[Result], folder: Path, console: Console, layout: Layout | None = None
) -> None:
    layout = layout or Layout()
    benchmarks = arrange(results, layout.metric, layout.kind)
    for benchmark in benchmarks:
        choose_references(benchmark)
    apply_layout(benchmarks, layout)
    table = build_table(benchmarks, layout.extras)
    table.title = layout.caption or table.title
    table.label = layout.label or f"tab:{slug(folder.resolve().name) or 'results'}"
    home = Path(results[0].folder)
    is_auto = len(results) == 1 and results[0].runs and (home / AUTO).exists()
    plan = read_auto(home) if is_auto else None
    if plan is not None:
        formats.print_table(console, auto.leaderboard(plan))
        table.notes = auto.findings(results[0], plan, benchmarks[0].metric)
        table.advice = plan.notes
    table.notes += tuning.protocol_notes(benchmarks)
    formats.print_table(console, table)
    if plan is not None:
        say(console, f"To train the best single model: {auto.best_command(plan, results[0])}")
    say(console)
    for benchmark in benchmarks:
        for entry in benchmark.entries:
            if benchmark.is_ranking and entry.rank == 1:
                say(console, f"Best on {benchmark.label}: {command(entry.first)}")
    is_search = any(map(has_drawn_values, results))
    if benchmarks[0].is_ranking and layout.kind is None and not is_search:
        say(console, "If this is an ablation, see: gnnrun report DIR table=ablation", "dim")

    table_files = [
        write_beside(folder / "table.md", formats.as_markdown(table)),
        write_beside(folder / "table.csv", formats.as_csv(benchmarks, folder)),
        write_beside(folder / "table.tex", as_latex(table)),
    ]
    if appendix := tuning.settings_tables(benchmarks, table.label):
        for name, as_text in (("settings.md", formats.as_markdown), ("settings.tex", as_latex)):
            table_files.append(write_beside(folder / name, "\n".join(map(as_text, appendix))))
    from gnnrun.report.page import write_page  # Loads Matplotlib, once the table is on screen.

    page = write_page(table, benchmarks, folder, plan)
    table_names = [path.name for path in table_files]
    say(console, f"Report: {page} (beside {', '.join(table_names)} and figures)")
    written = {*table_names, page.name}
    kept = ", ".join(name for name in FILES if name not in written)
    if kept:
        say(console, f"Left as they were, as they may have been edited: {kept}", "yellow")
