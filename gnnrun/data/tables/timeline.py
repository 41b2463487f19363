"""`split=time`: a column of dates or numbers -> the earliest nodes train, and the latest test."""

import numpy as np

from gnnrun.config.splits import TimeSplit
from gnnrun.data.graph import TEST, TRAIN, UNUSED, VAL
from gnnrun.data.tables import numbers
from gnnrun.data.tables.dates import read_dates
from gnnrun.data.tables.sheet import Sheet
from gnnrun.errors import GnnrunError


def split_by_time(
    nodes: Sheet, index: int, is_labelled: np.ndarray, split: TimeSplit, decimal: str | None
) -> tuple[np.ndarray, list[str]]:
    """The split, as a graph stores it, and notes. The shares are of the labelled nodes."""
    times = _read_times(nodes, index, decimal)
    is_undated = is_labelled & np.isnan(times)
    if is_undated.any() and split.undated is None:
        problem = (
            f"this labelled node has no time ({is_undated.sum():,} in all). Fill those cells, or "
            "set split.undated=train if such nodes are the oldest, or split.undated=unused."
        )
        raise nodes.fault(int(is_undated.argmax()), index, problem)
    dated = np.flatnonzero(is_labelled & ~is_undated)
    _, first, moment, counts = np.unique(
        times[dated], return_index=True, return_inverse=True, return_counts=True
    )
    parts = 3 if split.val else 2
    if len(counts) < parts:
        raise GnnrunError(
            f"In {nodes.path}, split=time needs {parts} different values of {nodes.names[index]} "
            f"among the labelled nodes, and there are {len(counts)}. Name a finer time in "
            "split.column, or use split=ratio."
        )
    last_train, last_val = _last_moments(counts, split)
    roles = np.full(len(times), UNUSED, np.int8)
    roles[dated] = np.select([moment <= last_train, moment <= last_val], [TRAIN, VAL], TEST)
    if split.undated == "train":
        roles[is_undated] = TRAIN

    def cell(moment: int) -> str:
        return str(nodes.one(f"c{index}", f"WHERE row = {dated[first[moment]]}")[0])

    periods = [f"training up to {cell(last_train)}"]
    if split.val:
        periods.append(f"validation up to {cell(last_val)}")
    periods.append(f"test up to {cell(len(counts) - 1)}")
    return roles[None], [f"{nodes.names[index]}: split, with {', '.join(periods)}"]


def _last_moments(counts: np.ndarray, split: TimeSplit) -> tuple[int, int]:
    """Which of the distinct times end training and validation. The nodes of one time stay
    together, so each cut is the nearest to its share that leaves no part empty."""
    shares = counts.cumsum() / counts.sum()

    def nearest(share: float, lowest: int, highest: int) -> int:
        return int(np.clip(abs(shares - share).argmin(), lowest, highest))

    before_last = len(counts) - 2
    if not split.val:
        last_train = nearest(split.train, 0, before_last)
        return last_train, last_train
    last_train = nearest(split.train, 0, before_last - 1)
    return last_train, nearest(split.train + split.val, last_train + 1, before_last)


def _read_times(nodes: Sheet, index: int, decimal: str | None) -> np.ndarray:
    """Numbers in the order of the times, with NaN for a gap."""
    if plain := numbers.plain_numbers(nodes, [index]):
        if padded := nodes.one(f"row, c{index}", f"WHERE regexp_matches(c{index}, '^0[0-9]')"):
            problem = f"{padded[1]} may be a date that does not sort as a number. Write 2024-12-31."
            raise nodes.fault(padded[0], index, problem)
        return numbers.read_numbers(nodes, plain, {}, decimal, None)[0][index]
    column = nodes.cells(index)
    if dates := read_dates(nodes.db, column, ""):
        return dates[0]
    if numbers.conventions(column):
        return numbers.read_numbers(nodes, {}, {index: column}, decimal, None)[0][index]
    if read_dates(nodes.db, column, "", if_unsure="day first"):
        problem = "the day or the month could come first. Write the dates as 2024-12-31."
        raise column.fault(column.filled[0], problem)
    raise numbers.not_a_number(column, ". split=time takes numbers, or dates such as 2024-12-31")
