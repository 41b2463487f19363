"""A table as LaTeX that a paper can \\input as it is. Users' text stays text."""

import re
from collections.abc import Iterable

from gnnrun.report.console import one_line
from gnnrun.report.tables import Table, Text

GREEK = {
    "α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "ε": "epsilon", "η": "eta",
    "θ": "theta", "λ": "lambda", "μ": "mu", "σ": "sigma", "τ": "tau", "Δ": "Delta",
}  # fmt: skip
ESCAPES = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # After a line break they would be its argument.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "²": r"$^2$",
    "†": r"$\dagger$",
    "–": "--",
    "−": "$-$",
    # pdfLaTeX stops at a Greek letter, which the name of a variant may well hold.
    **{sign: f"$\\{name}$" for sign, name in GREEK.items()},
}


def as_latex(table: Table) -> str:
    alignment = "l" * table.text_columns + "r" * (len(table.headers) - table.text_columns)
    caption = _escape(" ".join([f"{table.title.removesuffix('.')}.", *table.notes]))
    lines = [
        r"% Needs \usepackage{booktabs}. With graphicx too, a wide table shrinks to fit the page.",
        "% Names outside the Latin script need XeLaTeX or LuaLaTeX.",
        r"\begin{table}",
        r"  \centering",
        f"  \\caption{{{caption}}}",
        f"  \\label{{{table.label}}}",
        r"  \smallskip",
        r"  \providecommand{\resizebox}[3]{#3}",
        r"  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        f"  \\begin{{tabular}}{{{alignment}}}",
        r"    \toprule",
        *_group_lines(table),
        _line(map(_escape, table.headers)),
        r"    \midrule",
        *(_row(row, table.text_columns) for row in table.rows),
        r"    \bottomrule",
        r"  \end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _group_lines(table: Table) -> list[str]:
    if not table.groups:
        return []
    cells, rules, first = [], [], 1
    for name, size in table.groups:
        cells.append(f"\\multicolumn{{{size}}}{{c}}{{{_escape(name)}}}" if name else "")
        if name:
            rules.append(f"\\cmidrule(lr){{{first}-{first + size - 1}}}")
        first += size
    return [_line(cells), f"    {' '.join(rules)}"]


def _row(cells: Iterable[Text], text_columns: int) -> str:
    texts = []
    for index, (text, style) in enumerate(cells):
        if index >= text_columns:
            text = re.sub(r"^-(?=\d)", "−", text)
        texts.append(f"\\textbf{{{_escape(text)}}}" if style == "bold" else _escape(text))
    return _line(texts)


def _line(cells: Iterable[str]) -> str:
    return f"    {' & '.join(cells)} \\\\"


def _escape(text: str) -> str:
    return one_line(text).translate(str.maketrans(ESCAPES))
