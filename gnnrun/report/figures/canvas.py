"""The look that every figure shares."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gnnrun.report.entries import Entry

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
STYLE: Any = {
    "font.size": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "text.parse_math": False,  # Dollar signs in users' names are not mathematics.
    "svg.fonttype": "none",
    "svg.hashsalt": "gnnrun",
    "pdf.fonttype": 42,
}


class Series(NamedTuple):
    entry: Entry
    name: str
    colour: str


@dataclass
class Drawing:
    name: str
    caption: str
    figure: Figure


def canvas(title: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.2, 3.2), layout="constrained")
    return figure, figure.add_subplot(title=textwrap.fill(short(title, 90), 45))


def legend(figure: Figure, items: Sequence[tuple[str, Any]]) -> None:
    """Add a legend of (name, colour) pairs below the axes."""
    if not items:
        return
    names = [name for name, _ in items]
    handles = [Line2D([], [], color=colour, linewidth=3) for _, colour in items]
    # The figure is about 60 characters wide, and a handle with its padding takes 7.
    fitting = 60 // (7 + max(len(name) for name in names))
    columns = max(1, min(len(items), fitting))
    figure.legend(handles, names, loc="outside lower center", ncols=columns, handlelength=1)


def short(text: str, most: int = 26) -> str:
    text = "".join(sign if sign.isprintable() else " " for sign in text)
    return text if len(text) <= most else f"{text[: most - 1]}…"
