"""Printing to the terminal, so that users' text is never read as markup or control codes."""

import re

from rich import box
from rich.console import Console, JustifyMethod
from rich.table import Table
from rich.text import Text

PIPED_WIDTH = 400  # No line is folded for a file or a pipe.
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def open_console(stderr: bool = False, quiet: bool = False) -> Console:
    console = Console(stderr=stderr, quiet=quiet, markup=False, highlight=False, emoji=False)
    if not console.is_terminal and not console.is_jupyter:
        console.width = PIPED_WIDTH
    return console


def printable(text: str) -> str:
    """Show control characters as escapes, as they could otherwise drive the terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def say(console: Console, text: str = "", style: str | None = None) -> None:
    console.print(printable(text), style=style, soft_wrap=True)


def new_table(headers: list[str], text_columns: int = 1) -> Table:
    """The columns after the first `text_columns` hold numbers."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, show_header=any(headers))
    for index, header in enumerate(headers):
        justify: JustifyMethod = "left" if index < text_columns else "right"
        table.add_column(printable(header), justify=justify, overflow="fold")
    return table


def cell(text: str, style: str = "") -> Text:
    return Text(printable(text), style=style)
