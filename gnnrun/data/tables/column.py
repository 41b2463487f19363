"""One column of text cells, and which of its spellings are the same value."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from gnnrun.errors import GnnrunError

GAPS = {
    "",
    "na",
    "n/a",
    "nan",
    "null",
    "none",
    "#n/a",
    "<na>",
    "-",
    "–",
    "?",
    ".",
    "\\n",
    "unknown",
}
UNKNOWN = -1
_FLOATED = re.compile(r"([-+]?\d+)[.,]0")
_FRACTION = re.compile(r"[-+]?\d*[.,]\d+")
_CODE = re.compile(r"0*(\d+)([.,]0+)?")
_FLAGS = {"true": "1", "false": "0"}


@dataclass(frozen=True)
class Column:
    """Work is done on the distinct `values`, and spread over the rows by `codes`."""

    path: Path
    name: str
    values: list[str]  # In the order of their first rows, with "" for an empty cell.
    codes: np.ndarray

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.values))

    @cached_property
    def is_gap(self) -> np.ndarray:
        """For each value, whether it would mean "missing" among numbers or dates."""
        return self.test(lambda value: value.lower() in GAPS)

    @cached_property
    def filled(self) -> list[str]:
        return [value for value, gap in zip(self.values, self.is_gap, strict=True) if not gap]

    def test(self, condition: Callable[[str], object]) -> np.ndarray:
        return np.array([bool(condition(value)) for value in self.values], bool)

    def share(self, passing: np.ndarray) -> float:
        """Among the cells that are no gaps, the share whose value is `passing`."""
        counts = self.counts * ~self.is_gap
        return float(counts[passing].sum() / max(1, counts.sum()))

    def merged(self, values: Sequence[str]) -> "Column":
        """With each value replaced by the one in its place. Equal ones become one."""
        index: dict[str, int] = {}
        codes = np.array([index.setdefault(value, len(index)) for value in values])
        return replace(self, values=list(index), codes=codes[self.codes])

    def fault(self, value: str, problem: str) -> GnnrunError:
        row = int((self.codes == self.values.index(value)).argmax())
        return cell_fault(self.path, row, self.name, problem)

    def first(self, passing: np.ndarray) -> str:
        return self.values[int(passing.argmax())]


def cell_fault(path: Path, row: int, column: str, problem: str) -> GnnrunError:
    return GnnrunError(f"{path}, data row {row + 1:,}, column {column}: {problem}")


def without_floats(values: Sequence[str]) -> list[str]:
    """3.0 as 3, which is how pandas writes whole numbers beside gaps. Beside 3.1 it is 3.0."""
    fractions = [value for value in values if _FRACTION.fullmatch(value)]
    if not fractions or not all(map(_FLOATED.fullmatch, fractions)):
        return list(values)
    return [whole[1] if (whole := _FLOATED.fullmatch(value)) else value for value in values]


def folded(value: str) -> str:
    """The same for spellings of one name. Short codes, like the genotypes Aa and AA, keep case."""
    value = " ".join(unicodedata.normalize("NFC", value).split())
    return value.casefold() if len(value) > 2 else value


def resaved(value: str) -> str:
    """The same for 02139, 2139 and 2139.00, and for True and 1, as programs save them again."""
    text = " ".join(unicodedata.normalize("NFKC", value).split())
    text = text.casefold().removesuffix(".") if len(text) > 2 else text
    return code[1] if (code := _CODE.fullmatch(text)) else _FLAGS.get(text, text)


def look_up(values: Sequence[str], known: Sequence[str], merges: bool = False) -> np.ndarray:
    """The place of each value among the `known`, or UNKNOWN. A known value that is not found is
    sought as another program may have saved it. With `merges`, one that was found is too."""
    place_of = {folded(name): place for place, name in enumerate(known)}
    places = np.array([place_of.get(folded(each), UNKNOWN) for each in without_floats(values)])
    found = set() if merges else set(places.tolist())
    sought = {resaved(name): place for place, name in enumerate(known) if place not in found}
    for index in np.flatnonzero(places == UNKNOWN).tolist() if sought else ():
        places[index] = sought.get(resaved(values[index]), UNKNOWN)
    return places
