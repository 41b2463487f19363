"""Which columns hold numbers, however they are written, and their values."""

import re
from collections.abc import Sequence

import numpy as np

from gnnrun.data.tables.sheet import Sheet

GAPS = "('na', 'n/a', 'nan', 'null', 'none', '#n/a', '<na>', '-', '–', '?', '.', '\\n', 'unknown')"
DECORATION = "[\\s\u00a0\u202f'’%$€£¥]"  # Grouping, percent and currency signs.
MOSTLY = 0.9  # Where this share of the cells are numbers, the others are mistakes.
MARKS = {"point": (".", ","), "comma": (",", ".")}  # The decimal and the grouping mark.


def read_numbers(
    sheet: Sheet, columns: Sequence[int], decimal: str | None, way_out: str
) -> dict[int, np.ndarray]:
    """The numeric ones of `columns`, with NaN for gaps. `way_out` leaves the column {} out."""
    if not columns:
        return {}
    # One quick pass over all columns, in which a cell that is no plain number becomes infinite.
    cast = "coalesce(TRY_CAST(c{0} AS DOUBLE), if(c{0} IS NULL, 'nan', 'inf')::DOUBLE) AS v{0}"
    casts = ", ".join(map(cast.format, columns))
    plain = dict(zip(columns, sheet.query(casts).fetchnumpy().values(), strict=True))
    numbers = {column: values for column, values in plain.items() if not np.isinf(values).any()}

    fits = {
        column: _conventions(sheet, column, way_out) for column in columns if column not in numbers
    }
    fits = {column: fitting for column, fitting in fits.items() if fitting}
    # A column that reads only one way settles how the file's other columns read.
    evidence = {fitting[0] for fitting in fits.values() if len(fitting) == 1}
    fractional = (
        [column for column, values in numbers.items() if (values % 1 > 0).any()]
        if fits or decimal
        else []
    )
    if decimal is None and len(evidence) == 1:
        decimal = evidence.pop()
    elif decimal is None and not evidence:
        decimal = (
            "comma"
            if sheet.delimiter == ";" and not fractional
            else "point"
            if fractional
            else None
        )
    if decimal == "comma":  # Then 1.234 is a thousand and more.
        fits |= {column: _conventions(sheet, column, way_out) or ["point"] for column in fractional}

    for column, fitting in fits.items():
        if (
            len(fitting) == 2
            and decimal is None
            and (mark := sheet.one(f"row, c{column}", f"WHERE contains(c{column}, ',')"))
        ):
            problem = f"the comma in {mark[1]} could be a decimal mark or group thousands."
            raise sheet.fault(
                mark[0], column, f"{problem} Set dataset.decimal=comma or dataset.decimal=point."
            )
        point, group = MARKS[decimal if decimal in fitting else fitting[0]]
        text = f"replace(replace({_cleaned(column)}, '{group}', ''), '{point}', '.')"
        numbers[column] = sheet.query(
            f"coalesce(TRY_CAST({text} AS DOUBLE), 'nan') AS v"
        ).fetchnumpy()["v"]
        for row in np.flatnonzero(np.isinf(numbers[column]))[:1]:
            way_out = way_out.format(sheet.names[column])
            raise sheet.fault(
                row, column, f"the number is too large. Correct it, or set {way_out}."
            )
    return numbers


def _cleaned(column: int) -> str:
    """SQL for a cell without decoration, and with an accountant's (5) or 5- as -5."""
    text = f"regexp_replace(replace(c{column}, '−', '-'), $d${DECORATION}$d$, '', 'g')"
    return rf"regexp_replace({text}, '^[(](.*)[)]$|^(.+)-$', '-\1\2')"


def _grammar(convention: str) -> str:
    point, group = map(re.escape, MARKS[convention])
    whole = rf"[1-9]\d{{0,2}}({group}\d{{2,3}})*{group}\d{{3}}|\d+"
    return rf"[-+]?(({whole})({point}\d*)?|{point}\d+)([eE][-+]?\d+)?"


def _conventions(sheet: Sheet, column: int, way_out: str) -> list[str]:
    """The conventions under which every cell is a number or a gap."""
    filled = f"WHERE lower(c{column}) NOT IN {GAPS}"
    tests = {name: f"regexp_full_match({_cleaned(column)}, '{_grammar(name)}')" for name in MARKS}
    total, *counts = sheet.one(
        ", ".join(["count(*)", *(f"count(*) FILTER ({test})" for test in tests.values())]), filled
    )
    fitting = dict(zip(tests, counts, strict=True))
    best = max(fitting, key=lambda name: fitting[name])
    if MOSTLY * total <= fitting[best] < total:
        row, value = sheet.one(f"row, c{column}", f"{filled} AND NOT {tests[best]}")
        way_out = way_out.format(sheet.names[column])
        raise sheet.fault(
            row,
            column,
            f"{value} is not a number like the others. Correct or empty it, or set {way_out}.",
        )
    return [name for name, count in fitting.items() if count == total]
