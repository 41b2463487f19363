"""Which columns hold numbers, however they are written, and their values."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from gnnrun.data.tables.column import Column
from gnnrun.data.tables.sheet import Sheet
from gnnrun.errors import GnnrunError

DECORATION = re.compile(r"[\s'’%$€£¥]")  # Grouping, percent and currency signs.
MOST_UNITS = 5
MARKS = {"point": (".", ","), "comma": (",", ".")}  # The decimal and the grouping mark.
# A currency or its code, a number, and a unit: R$ 12.50, USD 12.50, 12.5kg or 12.5 km/h.
WITH_UNIT = re.compile(
    r"(?P<before>[A-Z]{0,3}[$¢-¥₠-₿] ?|[A-Z]{3} (?=[\d,.]*[.,]\d))?(?P<number>[-+−]?[\d.,]*\d)"
    r"(?P<after> [^\W\d_][\w/]{0,11}|[^\W\d_]{1,12}| ?°[CF]?| ?[₠-₿])?"
)


def _grammar(point: str, group: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}([{group}]\d{{2,3}})*[{group}]\d{{3}}|\d+"
    return re.compile(rf"[-+]?(({whole})([{point}]\d*)?|[{point}]\d+)([eE][-+]?\d+)?", re.ASCII)


GRAMMARS = {name: _grammar(*marks) for name, marks in MARKS.items()}


def plain_numbers(sheet: Sheet, indices: Sequence[int]) -> dict[int, np.ndarray]:
    """The columns that hold nothing but numbers such as -1.5, with NaN for an empty cell."""
    if not indices:
        return {}
    # One quick pass over all columns, in which any other cell becomes infinite.
    cast = "coalesce(TRY_CAST(c{0} AS DOUBLE), if(c{0} IS NULL, 'nan', 'inf')::DOUBLE) AS v{0}"
    columns = sheet.query(", ".join(map(cast.format, indices))).fetchnumpy().values()
    pairs = zip(indices, columns, strict=True)
    return {index: values for index, values in pairs if not np.isinf(values).any()}


def numeric_values(column: Column) -> dict[str, np.ndarray]:
    """For each decimal convention, which values are numbers under it."""
    cleaned = replace(column, values=[_cleaned(value) for value in column.values])
    return {name: cleaned.test(grammar.fullmatch) for name, grammar in GRAMMARS.items()}


def conventions(column: Column) -> list[str]:
    """The conventions under which every cell is a number or a gap."""
    return [
        name
        for name, grammar in GRAMMARS.items()
        if all(grammar.fullmatch(_cleaned(value)) for value in column.filled)
    ]


def numbers_among(column: Column) -> np.ndarray:
    """Under the convention that fits best, with NaN for any other cell."""
    name, fits = max(numeric_values(column).items(), key=lambda item: column.share(item[1]))
    pairs = zip(column.values, fits, strict=True)
    return _parse(column.merged([value if fit else "" for value, fit in pairs]), name)


def not_a_number(column: Column, way_out: str) -> GnnrunError:
    wrong = ~max(numeric_values(column).values(), key=column.share) & ~column.is_gap
    value, others = column.first(wrong), column.counts[wrong].sum() - 1
    more = f", and nor are {others:,} more cells" if others else ""
    problem = f"{value[:60]} is not a number{more}. Correct or empty such cells{way_out}."
    return column.fault(value, problem)


def without_unit(column: Column) -> tuple[Column, str]:
    """12.5 kg as 12.5, and the unit, if every cell has the same one."""
    units = set()
    for value in column.filled:
        if not (match := WITH_UNIT.fullmatch(value)):
            return column, ""
        units.add(_unit_of(match))
    if len(units) != 1 or not (unit := units.pop()):
        return column, ""
    matches = map(WITH_UNIT.fullmatch, column.values)
    return column.merged([match["number"] if match else "" for match in matches]), unit


def _unit_of(match: re.Match[str]) -> str:
    return f"{match['before'] or ''}{match['after'] or ''}".strip()


def has_mixed_units(column: Column) -> bool:
    """As in 1.2K and 3M, or 70 kg and 154 lb. The letters of a seat or a postcode are many."""
    matches = [match for match in map(WITH_UNIT.fullmatch, column.filled) if match]
    is_amount = any("." in match["number"] or " " in match[0] for match in matches)
    units = {_unit_of(match) for match in matches}
    return len(matches) > 0.9 * len(column.filled) and is_amount and 1 < len(units) <= MOST_UNITS


def read_numbers(
    sheet: Sheet,
    plain: Mapping[int, np.ndarray],
    written: Mapping[int, Column],
    setting: str | None,
    if_unsure: str | None,
) -> tuple[dict[int, np.ndarray], str]:
    """The values of all the columns, and the file's decimal convention. Each of the `written`
    columns has numbers under some convention. Without `if_unsure`, doubt is an error."""
    fits = {index: conventions(column) for index, column in written.items()}
    # A column that reads only one way settles how the file's other columns read.
    evidence = {fitting[0] for fitting in fits.values() if len(fitting) == 1}
    decimal = setting or (next(iter(evidence)) if len(evidence) == 1 else None)
    doubtful: list[int] = []
    if decimal == "comma" or (decimal is None and not evidence):
        dotted, grouped = _columns_with_points(sheet, plain, decimal)
        if decimal == "comma" or (dotted and dotted == grouped):
            doubtful = grouped
        elif dotted or sheet.delimiter == ";":
            decimal = "point" if dotted else "comma"
    decimal = decimal or if_unsure
    columns = {**written, **dict(zip(doubtful, sheet.columns(doubtful), strict=True))}
    numbers = dict(plain)
    for index, column in columns.items():
        fitting = fits.get(index, list(MARKS))
        if len(fitting) == 2 and decimal is None:
            _refuse_marks(column)
        numbers[index] = _parse(column, decimal if decimal in fitting else fitting[0])
    return numbers, decimal or "point"


def _columns_with_points(
    sheet: Sheet, plain: Mapping[int, np.ndarray], decimal: str | None
) -> tuple[list[int], list[int]]:
    """The plain columns that have a point, and those in which it may group thousands."""
    if not plain or (sheet.delimiter in (",", None) and decimal is None):
        return [index for index, values in plain.items() if (values % 1 > 0).any()], []
    thousands = r"[-+]?([1-9]\d{0,2}[.]\d{3}|\d+)"
    tests = "bool_or(contains(c{0}, '.')), bool_and(regexp_full_match(c{0}, '{1}'))"
    answers = sheet.one(", ".join(tests.format(index, thousands) for index in plain))
    dotted = [index for index, answer in zip(plain, answers[::2], strict=True) if answer]
    fitting = {index for index, answer in zip(plain, answers[1::2], strict=True) if answer}
    if decimal is None and sheet.delimiter != ";":  # Then it takes 999 beside 1.234 to doubt.
        fitting = {index for index in fitting if (plain[index][plain[index] > 99] % 1 == 0).any()}
    return dotted, [index for index in dotted if index in fitting]


def _refuse_marks(column: Column) -> None:
    for value in column.filled:
        if marks := [name for name, (mark, _) in MARKS.items() if mark in value]:
            problem = (
                f"the {marks[0]} in {value} could be a decimal mark or group thousands. "
                "Set dataset.decimal=comma or dataset.decimal=point."
            )
            raise column.fault(value, problem)


def _parse(column: Column, convention: str) -> np.ndarray:
    point, group = MARKS[convention]
    texts = [_cleaned(value).replace(group, "").replace(point, ".") for value in column.values]
    pairs = zip(texts, column.is_gap, strict=True)
    values = np.array([np.nan if gap else float(text) for text, gap in pairs])
    if np.isinf(values).any():
        raise column.fault(column.first(np.isinf(values)), "the number is too large. Correct it.")
    return values[column.codes]


def _cleaned(value: str) -> str:
    """Without decoration, and with an accountant's (5) or 5- as -5."""
    text = DECORATION.sub("", value.replace("−", "-"))
    if text.startswith("(") and text.endswith(")"):
        return f"-{text[1:-1]}"
    return f"-{text[:-1]}" if len(text) > 1 and text.endswith("-") else text
