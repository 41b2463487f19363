"""The HTML page, and its figures as files."""

import base64
import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import jinja2
import matplotlib

from gnnrun.outputs import write_beside
from gnnrun.report import auto, figures
from gnnrun.report.entries import Benchmark
from gnnrun.report.figures.canvas import COLOURS, STYLE, Drawing
from gnnrun.report.figures.progress import score_against_time
from gnnrun.report.figures.trials import score_against_trials
from gnnrun.report.tables import Table
from gnnrun.report.tuning import settings_tables
from gnnrun.report.wording import slug
from gnnrun.results.records import AutoPlan

MOST_DRAWN_BENCHMARKS = 8


def write_page(
    table: Table, benchmarks: Sequence[Benchmark], folder: Path, plan: AutoPlan | None
) -> Path:
    """With the `plan` of a run of `auto`, the page also shows its candidates."""
    scored = [benchmark for benchmark in benchmarks if benchmark.scored]
    drawn = scored[:MOST_DRAWN_BENCHMARKS]
    featured = [entry for benchmark in drawn for entry in figures.featured(benchmark)]
    labels = list(dict.fromkeys(entry.label for entry in featured))
    sections = []
    # A name in a script that the font lacks is still drawn, by the browser.
    with matplotlib.rc_context(STYLE), warnings.catch_warnings(action="ignore"):
        for number, benchmark in enumerate(drawn, start=1):
            # A model keeps its colour across datasets, as long as there are enough colours.
            own = [entry.label for entry in figures.featured(benchmark)]
            order = labels if len(labels) <= len(COLOURS) else own
            colours = dict(zip(order, COLOURS, strict=False))
            stem = folder / "figures" / f"{number}-{slug(benchmark.label)}"
            images = [_save(drawing, stem) for drawing in figures.draw(benchmark, colours)]
            if plan is not None:
                images.insert(0, _save(score_against_time(plan), stem))
            images[:0] = [_save(each, stem) for each in score_against_trials(benchmark, colours)]
            hidden = len(benchmark.scored) - len(own)
            sections.append(
                {"benchmark": benchmark, "images": images, "shown": len(own), "hidden": hidden}
            )

    template = Path(__file__).with_name("page.html").read_text("utf-8")
    page = jinja2.Template(template, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    tables = [table, plan and auto.leaderboard(plan), *settings_tables(benchmarks, table.label)]
    html = page.render(
        best_command=plan and auto.best_command(plan, benchmarks[0].entries[0].first, folder),
        folder=folder,
        tables=[each for each in tables if each],
        benchmarks=benchmarks,
        sections=sections,
        undrawn=len(scored) - len(drawn),
    )
    return write_beside(folder / "report.html", html)


def _save(drawing: Drawing, stem: Path) -> dict[str, str]:
    content = {}
    for kind, metadata in (("svg", {"Date": None}), ("pdf", {"CreationDate": None})):
        buffer = io.BytesIO()
        drawing.figure.savefig(buffer, format=kind, metadata=metadata)
        drawing.figure.set_layout_engine(None)  # Laying it out is the slow part, and is now done.
        content[kind] = buffer.getvalue()
        write_beside(stem.with_name(f"{stem.name}-{slug(drawing.name)}.{kind}"), content[kind])
    return {"caption": drawing.caption, "svg": base64.b64encode(content["svg"]).decode()}
