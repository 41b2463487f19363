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
GROUPED_OR_LISTED = re.compile(r"[1-9]\d{0,2}([, ][1-9]\d\d)*")
TAG = re.compile(r"""\s*(?:'([^']*)'|"([^"]*)"|([^,;|]+))""")
PUNCTUATION = str.maketrans("[](){},;|\n\t", " " * 11)
SAMPLE = 1000
SOME = 0.1  # With a smaller share of lists, a column is one of single values with some mistakes.
FEW_ROWS, WORDS_PER_TAG = 20, 3


def list_kind(column: Column) -> str | None:
    """`vector`, `set`, or None for a column that holds no lists."""
    cells = column.filled[:SAMPLE]
    bracketed = bool(cells) and all(cell[0] + cell[-1] == "[]" for cell in cells)
    rows = [_spaced(cell) for cell in cells]
    numeric = [row.split() for row in rows if NUMBER_LIST.fullmatch(row)]
    if 2 * len(numeric) > sum(map(bool, rows)):
        if not bracketed and sum(len(row) > 1 for row in numeric) < SOME * len(cells):
            return None
        if not any(map(BETWEEN_ITEMS.search, cells)) and conventions(column):
            return None
        return (
            "set"
            if _are_indices(numeric)
            else "vector"
            if bracketed or _are_even(numeric)
            else None
        )
    if bracketed and any("..." in cell for cell in cells):  # As NumPy prints a long vector.
        return "vector"
    return "set" if bracketed or _are_tags([items(cell) for cell in cells]) else None


def may_be_indices(column: Column) -> str | None:
    """A cell such as 92,132,143, if no other shows whether it is one number or three."""
    if all(map(GROUPED_OR_LISTED.fullmatch, column.filled)):
        return next((cell for cell in column.filled if len(cell) > len("999,999")), None)
    return None


def _are_even(rows: list[list[str]]) -> bool:
    """Whether most rows are as long as one another, and longer than one number."""
    length, count = Counter(map(len, rows)).most_common(1)[0]
    return length > 1 and 2 * count > len(rows)


def _are_indices(rows: list[list[str]]) -> bool:
    """Whole numbers in rows of differing lengths, or drawn from one stock without repeats."""
    if not all(item.isdigit() for row in rows for item in row):
        return False
    repeats = sum(len(set(row)) < len(row) for row in rows)
    if len({len(row) for row in rows}) > 1:
        return not (_are_even(rows) and 2 * repeats > len(rows))
    one_stock = not {row[0] for row in rows}.isdisjoint(row[-1] for row in rows)
    return len(rows) > FEW_ROWS and len(rows[0]) > 1 and one_stock and not repeats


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
    """The distinct members of a set."""
    if NUMBER_LIST.fullmatch(spaced := _spaced(cell)):
        return list(dict.fromkeys(spaced.split()))
    inner = cell[1:-1] if cell[:1] + cell[-1:] in ("[]", "{}") else cell
    tags = (folded("".join(groups)) for groups in TAG.findall(inner))
    return list(dict.fromkeys(filter(None, tags)))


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
    return (cell.replace(",", ".") if ";" in cell else cell).translate(PUNCTUATION).strip()
