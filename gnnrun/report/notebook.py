"""One result as a piece of HTML, for a notebook."""

import io

from rich.console import Console

from gnnrun.report.console import say
from gnnrun.report.summary import print_summary
from gnnrun.results.records import Result

WIDTH = 100
# It names no colours, so that it takes those of a light or a dark notebook.
FRAME = '<pre style="font-family: monospace; line-height: 1.35; white-space: pre-wrap">{code}</pre>'


def as_html(result: Result) -> str:
    """The summary that the command prints. Rich escapes the user's text."""
    console = Console(
        file=io.StringIO(),
        record=True,
        width=WIDTH,
        force_jupyter=False,
        markup=False,
        highlight=False,
        emoji=False,
    )
    print_summary(console, result)
    if not result.complete:
        say(console, f"Only {len(result.runs)} of {len(result.seeds)} runs finished.", "red")
    say(console, f"Results: {result.folder}")
    return console.export_html(code_format=FRAME, inline_styles=True)
