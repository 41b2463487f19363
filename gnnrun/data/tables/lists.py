"""Cells that hold several things: a vector, or a set of indices or tags."""

import re
from collections import Counter

import numpy as np

from gnnrun.data.tables.column import Column, folded
from gnnrun.data.tables.numbers import conventions

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
NUMBER_LIST = re.compile(rf"{NUMBER}(?: +{NUMBER})*")
# A space or comma that no way of writing one number has.
BETWEEN_ITEMS = re.compile(r"[\d.],\s|[\d.]\s+(?!\d{3}\b)[-\d]")
TAG = re.compile(r"""\s*(?:'([^']*)'|"([^"]*)"|([^,;|]+))""")
PUNCTUATION = str.maketrans("[](){},;|\n\t", " " * 11)
# How NumPy, torch and R print a value, as in np.float64(0.5), tensor([1, 2]) and c(1, 2).
WRAPPER = re.compile(r"\b(?:np\.\w+|tensor|array|c)\(|,\s*(?:dtype|device|grad_fn)=[^,)]*")
WHOLE_GROUPS = re.compile(r"\d+([, ]\d+)*")
INTERVAL = re.compile(r"\([^,]+,[^,]+\]|\[[^,]+,[^,]+\)")  # As pandas.cut and R's cut name a bin.
ENOUGH_GROUPS = 40  # Among so many parts of numbers, some would start with 0.
SAMPLE = 1000
SOME = 0.1  # With a smaller share of lists, a column is one of single values with some mistakes.
FEW_ROWS, WORDS_PER_TAG = 20, 3


def list_kind(column: Column) -> str | None:
    """`vector`, `set`, `either`, or None for a column that holds no lists."""
    cells = column.filled[:SAMPLE]
    if any(map(INTERVAL.fullmatch, cells)):
        return None
    bracketed = bool(cells) and all(cell[0] + cell[-1] == "[]" for cell in cells)
    rows = [_spaced(cell) for cell in cells]
    numeric = [row.split() for row in rows if NUMBER_LIST.fullmatch(row)]
    if 2 * len(numeric) > sum(map(bool, rows)):
        if not bracketed and sum(len(row) > 1 for row in numeric) < SOME * len(cells):
            return None
        if not any(map(BETWEEN_ITEMS.search, cells)) and conventions(column):
            return None
        return _numeric_kind(numeric, bracketed)
    if bracketed and any("..." in cell for cell in cells):  # As NumPy prints a long vector.
        return "vector"
    return "set" if bracketed or _are_tags([items(cell) for cell in cells]) else None


def may_be_indices(column: Column, has_points: bool) -> str | None:
    """A cell such as 92,132,143 or 38,24, in a column that could hold numbers or lists of indices.
    `has_points` tells that other columns have decimal points."""
    cells = column.filled
    if not all(map(WHOLE_GROUPS.fullmatch, cells)):
        return None
    later_parts = {part for cell in cells for part in re.split("[, ]", cell)[1:]}
    if not later_parts or any(part[0] == "0" and len(part) > 1 for part in later_parts):
        return None  # No index is written 034.
    longest = max(cells, key=len)
    has_three_parts = len(re.split("[, ]", longest)) > 2
    is_decimal_comma = conventions(column) == ["comma"]
    is_doubtful = len(later_parts) >= ENOUGH_GROUPS or (has_points and is_decimal_comma)
    return longest if has_three_parts or is_doubtful else None


def _are_even(rows: list[list[str]]) -> bool:
    """Whether most rows are as long as one another, and longer than one number."""
    length, count = Counter(map(len, rows)).most_common(1)[0]
    return length > 1 and 2 * count > len(rows)


def _numeric_kind(rows: list[list[str]], bracketed: bool) -> str | None:
    if not all(item.isdigit() for row in rows for item in row):
        return "vector" if bracketed or _are_even(rows) else None
    repeats = sum(len(set(row)) < len(row) for row in rows)
    if len({len(row) for row in rows}) > 1:
        return "vector" if _are_even(rows) and 2 * repeats > len(rows) else "set"
    # Rows of one length that draw on one stock of numbers, without repeats, may be either.
    one_stock = not {row[0] for row in rows}.isdisjoint(row[-1] for row in rows)
    is_doubtful = len(rows) > FEW_ROWS and len(rows[0]) > 1 and one_stock and not repeats
    return "either" if is_doubtful else "vector"


def _are_tags(rows: list[list[str]]) -> bool:
    """Short items that recur in different cells. The two parts of "Köln, DE" do not."""
    counts = Counter(item for row in rows for item in row)
    total = counts.total()
    if not total or sum(len(row) > 1 for row in rows) < SOME * len(rows):
        return False
    words = sum(len(item.split()) * count for item, count in counts.items())
    recurring = sum(count for count in counts.values() if count > 1)
    return words <= WORDS_PER_TAG * total and 2 * recurring > total


def items(cell: str) -> list[str]:
    """The distinct members of a set, in one spelling."""
    return list(dict.fromkeys(map(folded, spelled_items(cell))))


def spelled_items(cell: str) -> list[str]:
    if NUMBER_LIST.fullmatch(spaced := _spaced(cell)):
        return spaced.split()
    cell = re.sub(r"np\.str_\((.*?['\"])\)", r"\1", cell)
    inner = cell[1:-1] if cell[:1] + cell[-1:] in ("[]", "{}") else cell
    tags = ("".join(groups).strip() for groups in TAG.findall(inner))
    return list(filter(None, tags))


def read_vectors(column: Column, width: int | None, way_out: str) -> np.ndarray:
    """[rows, width], with NaN in the rows of empty cells."""
    texts = [_spaced(value) for value in column.values]
    present = [place for place, text in enumerate(texts) if text and not column.is_gap[place]]
    lengths = Counter(len(texts[place].split()) for place in present[:SAMPLE])
    width = width or max(lengths, key=lambda length: lengths[length], default=1)
    vectors = np.full((len(texts), width), np.nan)
    for place in present:
        try:
            vector = np.array(texts[place].split(), np.float64)
        except ValueError:
            vector = np.empty(0)
        if len(vector) != width or not np.isfinite(vector).all():
            value = column.values[place]
            problem = f"{value[:60]} is not a list of {width:,} numbers. Correct or empty it"
            raise column.fault(value, f"{problem}{way_out}.")
        vectors[place] = vector
    return vectors[column.codes]


def _spaced(cell: str) -> str:
    """A list of numbers with only spaces between them. Beside semicolons, commas are decimal."""
    cell = WRAPPER.sub("(", cell) if "(" in cell else cell
    return (cell.replace(",", ".") if ";" in cell else cell).translate(PUNCTUATION).strip()
