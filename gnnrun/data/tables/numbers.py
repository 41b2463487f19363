"""Which columns hold numbers, however they are written, and their values."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from gnnrun.data.tables.sheet import Sheet

GAPS = "('na', 'n/a', 'nan', 'null', 'none', '#n/a', '<na>', '-', '–', '?', '.', '\\n', 'unknown')"
DECORATION = "[\\s\u00a0\u202f'’%$€£¥]"  # Grouping, percent and currency signs.
MOSTLY = 0.9  # Where this share of the cells are numbers, the others are mistakes.
MARKS = {"point": (".", ","), "comma": (",", ".")}  # The decimal and the grouping mark.


def read_numbers(
    sheet: Sheet, columns: Sequence[int], decimal: str | None, way_out: str
) -> dict[int, np.ndarray]:
    """The numeric ones of `columns`, with NaN for gaps.

    `way_out` ends a message about a bad cell, with {0} for the column's name.
    """
    if not columns:
        return {}
    # One quick pass over all columns, in which a cell that is no plain number becomes infinite.
    cast = "coalesce(TRY_CAST(c{0} AS DOUBLE), if(c{0} IS NULL, 'nan', 'inf')::DOUBLE) AS v{0}"
    casts = ", ".join(map(cast.format, columns))
    plain = dict(zip(columns, sheet.query(casts).fetchnumpy().values(), strict=True))
    numbers = {column: values for column, values in plain.items() if not np.isinf(values).any()}

    others = [column for column in columns if column not in numbers]
    fits = {column: fit for column in others if (fit := _conventions(sheet, column, way_out))}
    if not fits and decimal is None:
        return numbers
    fractional = [column for column, values in numbers.items() if (values % 1 > 0).any()]
    decimal = decimal or _settled_decimal(sheet, fits.values(), bool(fractional))
    if decimal == "comma":  # Then 1.234 is a thousand and more.
        fits |= {column: _conventions(sheet, column, way_out) or ["point"] for column in fractional}
    for column, fitting in fits.items():
        if len(fitting) == 2 and decimal is None:
            _refuse_commas(sheet, column)
        convention = decimal if decimal in fitting else fitting[0]
        numbers[column] = _parse(sheet, column, convention, way_out)
    return numbers


def _settled_decimal(sheet: Sheet, fits: Iterable[list[str]], has_points: bool) -> str | None:
    """A column that reads only one way settles how the file's other columns read."""
    if evidence := {fitting[0] for fitting in fits if len(fitting) == 1}:
        return evidence.pop() if len(evidence) == 1 else None
    if has_points:
        return "point"
    return "comma" if sheet.delimiter == ";" else None


def _refuse_commas(sheet: Sheet, column: int) -> None:
    if found := sheet.one(f"row, c{column}", f"WHERE contains(c{column}, ',')"):
        problem = (
            f"the comma in {found[1]} could be a decimal mark or group thousands. "
            "Set dataset.decimal=comma or dataset.decimal=point."
        )
        raise sheet.fault(found[0], column, problem)


def _parse(sheet: Sheet, column: int, convention: str, way_out: str) -> np.ndarray:
    point, group = MARKS[convention]
    text = f"replace(replace({_cleaned(column)}, '{group}', ''), '{point}', '.')"
    values = sheet.query(f"coalesce(TRY_CAST({text} AS DOUBLE), 'nan') AS v").fetchnumpy()["v"]
    if np.isinf(values).any():
        problem = f"the number is too large. Correct it{way_out.format(sheet.names[column])}."
        raise sheet.fault(int(np.isinf(values).argmax()), column, problem)
    return values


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
    passing = ", ".join(f"count(*) FILTER ({test})" for test in tests.values())
    total, *counts = sheet.one(f"count(*), {passing}", filled)
    fitting = dict(zip(tests, counts, strict=True))
    best = max(fitting, key=lambda name: fitting[name])
    if MOSTLY * total <= fitting[best] < total:
        row, value = sheet.one(f"row, c{column}", f"{filled} AND NOT {tests[best]}")
        way_out = way_out.format(sheet.names[column])
        problem = f"{value} is not a number like the others. Correct or empty it{way_out}."
        raise sheet.fault(row, column, problem)
    return [name for name, count in fitting.items() if count == total]
