"""Whether new data is like the data that a model was trained on.

A profile holds a few measures of each column. Each measure is about shares of rows, so one test
serves them all: the shift is the largest share of rows that has moved.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from gnnrun.data.graph import Matrix, spread_rows

Measure = dict[str, Any]  # The `rows` that it was taken on, and `shares`, `quantiles` or `excess`.
Measures = dict[str, Measure]  # By what they measure.
Profile = dict[str, Measures]  # By column.

QUANTILES, COMMONEST, MOST_COLUMNS, MOST_ROWS = 50, 20, 512, 20_000
EMBEDDED_COLUMNS = 64
NOTABLE, LARGE = 0.1, 0.35
SURELY = 0.15  # A large shift is at least this much more than sampling could explain.
ENOUGH_ROWS = 30
FALSE_ALARMS = 0.001  # How often a fresh sample of the training data has any shift reported.


@dataclass(frozen=True)
class Shift:
    column: str
    description: str
    is_large: bool


def measure_numbers(values: np.ndarray) -> Measures:
    """Gaps and zeros are measured apart, so that they do not hide a change of unit."""
    if not len(values):
        return {}
    is_gap, is_zero = np.isnan(values), values == 0
    return {
        "empty cells": _shares(len(values), [is_gap.mean()]),
        "zeros": _shares(len(values), [is_zero.mean()]),
        "values": _quantiles(values[~is_gap & ~is_zero]),
    }


def measure_matrix(matrix: Matrix) -> Measures:
    """The lengths of its rows, and its fullest columns."""
    sample = sparse.csc_array(matrix[spread_rows(matrix.shape[0], MOST_ROWS)], dtype=np.float64)
    measures = {"row lengths": _quantiles(np.sqrt(sample.multiply(sample).sum(axis=1)))}
    fullest = np.argsort(-np.diff(sample.indptr), kind="stable")[:MOST_COLUMNS]
    for column in np.sort(fullest):
        measures[f"values in position {column}"] = _quantiles(sample[:, [column]].toarray()[:, 0])
    return measures


def measure_embeddings(vectors: np.ndarray) -> Measures:
    """For centred vectors of texts. They are rounded, as one text's last digits may vary."""
    measures = {
        "distances from the typical text": _quantiles(np.linalg.norm(vectors, axis=1).round(2))
    }
    for column in range(min(vectors.shape[1], EMBEDDED_COLUMNS)):
        measures[f"meaning, in dimension {column}"] = _quantiles(vectors[:, column].round(2))
    return measures


def measure_vocabulary(block: sparse.csr_array, items: np.ndarray, order: np.ndarray) -> Measures:
    """For categories, sets or words. `block` holds the known items of each row, `items` counts all
    of a row's items, and `order` lists the block's columns, commonest in training first."""
    rows, counts = block.shape[0], np.bincount(block.indices, minlength=block.shape[1])
    total, commonest = max(1, int(items.sum())), counts[order[:COMMONEST]]
    unknown = 1 - counts.sum() / total if items.any() else 0.0
    # An item that barely entered the vocabulary stands for those that a fresh sample would bring.
    barely_known = counts[counts <= 2].sum() / total
    return {
        "empty cells": _shares(rows, [np.mean(items == 0)]),
        "commonest values": _shares(rows, [*commonest / rows, *commonest.cumsum() / total]),
        "values unknown to the model": {
            "rows": int(np.count_nonzero(items)),
            "excess": [round(float(unknown), 4), round(float(unknown + barely_known), 4)],
        },
    }


def _shares(rows: int, shares: list[Any]) -> Measure:
    return {"rows": rows, "shares": [round(float(share), 4) for share in shares]}


def _quantiles(values: np.ndarray) -> Measure:
    places = (np.arange(QUANTILES) + 0.5) / QUANTILES
    found = np.quantile(values, places, method="inverted_cdf") if len(values) else []
    # Rounding keeps a value the same when another program has saved it again.
    return {"rows": len(values), "quantiles": [float(f"{value:.6g}") for value in found]}


def find_shifts(trained: Profile, profiles: Sequence[Profile]) -> list[Shift]:
    """The worst shift of each column that has a notable one in any of the `profiles`."""
    tests = sum(map(len, trained.values())) * COMMONEST
    shifts = []
    for column, measures in trained.items():
        found = []
        for what, after in (pair for each in profiles for pair in each.get(column, {}).items()):
            before = measures.get(what)
            if before is None or not before["rows"] or not after["rows"]:
                continue
            size, detail = _distance(before, after)
            # Hoeffding's bound on what two samples of one population can differ by.
            scarcity = 1 / before["rows"] + 1 / after["rows"]
            noise = math.sqrt(math.log(2 * tests / FALSE_ALARMS) / 2 * scarcity)
            if size >= max(NOTABLE, noise):
                is_large = size >= max(LARGE, noise + SURELY) and after["rows"] >= ENOUGH_ROWS
                found.append((is_large, size, f"a shift of {size:.0%} in its {what}{detail}"))
        if found:
            is_large, _, description = max(found)
            shifts.append(Shift(column, description, is_large))
    return shifts


def _distance(before: Measure, after: Measure) -> tuple[float, str]:
    if "excess" in before:
        (was, expected), (now, _) = before["excess"], after["excess"]
        return now - expected, f" (from {was:.0%} to {now:.0%})"
    if "shares" in before:
        changes = abs(np.subtract(before["shares"], after["shares"]))
        was, now = (each["shares"][changes.argmax()] for each in (before, after))
        return float(changes.max()), f" (from {was:.0%} to {now:.0%})"
    old, new = np.array(before["quantiles"]), np.array(after["quantiles"])
    cuts = np.concatenate([old, new])
    moved = abs(old.searchsorted(cuts, "right") - new.searchsorted(cuts, "right")).max()
    medians = f" (the median was {np.median(old):.4g} and is {np.median(new):.4g})"
    return float(moved) / QUANTILES, medians
