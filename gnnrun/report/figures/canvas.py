"""The look that every figure shares."""

import math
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
LINE_INCHES = 0.17
STYLE: Any = {
    "font.size": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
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
    figure = Figure(figsize=(4.2, 3), layout="constrained")
    figure.suptitle(wrapped(title, 50), fontsize=9)  # Long names beside the axes cannot shift it.
    return figure, figure.add_subplot()


def legend(figure: Figure, items: Sequence[tuple[str, Any]], lines: Sequence[Line2D] = ()) -> None:
    """Add a legend of (name, colour) pairs, and of labelled `lines`. It stands below the axes, and
    the figure grows by its height."""
    names = [wrapped(name, 56) for name, _ in items] + [str(line.get_label()) for line in lines]
    handles = [*(Line2D([], [], color=colour, linewidth=3) for _, colour in items), *lines]
    if not names:
        return
    # The figure is about 60 characters wide, and a handle with its padding takes 7.
    fitting = 60 // (7 + max(len(name) for name in names))
    columns = max(1, min(len(names), fitting))
    figure.legend(handles, names, loc="outside lower center", ncols=columns, handlelength=1.4)
    rows = math.ceil(sum(1 + name.count("\n") for name in names) / columns)
    figure.set_figheight(figure.get_figheight() + LINE_INCHES * rows)


def wrapped(text: str, width: int) -> str:
    """At most three lines. The middle gives way, as variants' names differ at their ends."""
    lines = textwrap.wrap(short(text, 500), width)
    if len(lines) > 3:
        lines = [lines[0], f"…{lines[-2]}", lines[-1]]
    return "\n".join(lines)


def short(text: str, most: int = 26) -> str:
    text = "".join(sign if sign.isprintable() else " " for sign in text)
    return text if len(text) <= most else f"{text[: most - 1]}…"
