"""Bringing a user's numbers to a size that a network can learn from. No label is read.

What is fitted is plain data, which is stored with the model.
"""

from typing import Any

import numpy as np
from scipy import sparse

from gnnrun.data.graph import Matrix, spread_rows, stored_values

Scaling = dict[str, Any]  # Either `centre`, `scale` and `limit`, or `knots` and `levels`.
FEWEST_TO_RANK, MOST_KNOTS, FITTED_ROWS = 20, 100, 200_000
LIMIT = 10.0  # A scaled value is cut off here, or at the largest that was fitted.
# The sizes at which a column of a matrix is scaled. Counts of words reach about 100.
LARGE, LARGE_COUNT, HUGE, TINY, FLAT, UNEVEN = 10, 50, 300, 0.001, 0.005, 100


def fit_scaling(values: np.ndarray) -> Scaling:
    """Linear or, if a few far values would then flatten the others, by rank."""
    mostly_zero = np.count_nonzero(values) < len(values) / 2
    if mostly_zero:  # Counts and flags keep their zeros.
        centre, scale, flat_below = 0.0, float(abs(values).max()), 1 / 10
    else:
        centre, scale, flat_below = float(values.mean()), float(values.std()), 1 / 3
    if len(values) >= FEWEST_TO_RANK and _usual_distance(values) < flat_below * scale:
        return _ranks_from_zero(values) if mostly_zero else _normal_ranks(values)
    scale = scale or 1.0
    limit = max(LIMIT, float(abs(values - centre).max()) / scale)
    return {"centre": centre, "scale": scale, "limit": limit}


def is_flattened(values: np.ndarray) -> bool:
    """Whether a few far values make up most of the standard deviation."""
    return len(values) >= FEWEST_TO_RANK and _usual_distance(values) < values.std() / 3


def scaled(scaling: Scaling, values: np.ndarray) -> np.ndarray:
    if "knots" in scaling:
        return np.interp(values, scaling["knots"], scaling["levels"])
    linear = (values - scaling["centre"]) / scaling["scale"]
    limit = scaling["limit"]
    return linear if limit is None else linear.clip(-limit, limit)


def _usual_distance(values: np.ndarray) -> float:
    """From the median. It is also taken over the distinct values, where a sentinel counts once."""
    distinct = np.unique(values)
    if len(distinct) < 3:
        return np.inf
    distances = abs(values - np.median(values))
    among_distinct = np.median(abs(distinct - np.median(distinct)))
    return float(min(np.median(distances[distances > 0]), among_distinct))


def _ranks(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some of the values, and the share of all that lie below each, with ties counted half."""
    ordered, shares = np.sort(values), np.linspace(0, 1, MOST_KNOTS // 2)
    samples = (ordered, np.unique(ordered))
    knots = np.unique([np.quantile(each, shares, method="nearest") for each in samples])
    below, up_to = ordered.searchsorted(knots), ordered.searchsorted(knots, "right")
    return knots, (below + up_to) / 2 / len(values)


def _normal_ranks(values: np.ndarray) -> Scaling:
    from scipy.special import ndtri

    knots, ranks = _ranks(values)
    levels = ndtri(ranks)
    mapped = np.interp(values, knots, levels)
    return {"knots": knots.tolist(), "levels": ((levels - mapped.mean()) / mapped.std()).tolist()}


def _ranks_from_zero(values: np.ndarray) -> Scaling:
    """Zero stays zero, and the sizes on each side of it are ranked from 0 to 1."""
    points = [(0.0, 0.0)]
    for sign in (-1, 1):
        if len(sizes := sign * values[sign * values > 0]):
            knots, ranks = _ranks(sizes)
            points += zip((sign * knots).tolist(), (sign * ranks).tolist(), strict=True)
    points.sort()
    return {"knots": [knot for knot, _ in points], "levels": [level for _, level in points]}


def fit_matrix(matrix: Matrix) -> list[Scaling]:
    """A scaling, with its `column`, for each column that needs one. A matrix of embeddings, word
    counts or flags has columns of a like and moderate size, and is left as it is."""
    if 0 in matrix.shape or not np.isfinite(stored_values(matrix)).all():
        return []  # `check` names the node.
    if abs(stored_values(matrix)).max(initial=0) > np.finfo(np.float32).max:
        return []
    rows = spread_rows(matrix.shape[0], FITTED_ROWS)
    sample = sparse.csc_array(matrix[rows], dtype=np.float64)
    sample.eliminate_zeros()
    filled = np.diff(sample.indptr)
    sums, squares = sample.sum(axis=0), sample.multiply(sample).sum(axis=0)
    size = np.sqrt(squares / np.maximum(filled, 1))
    spread = np.sqrt(np.maximum(squares / len(rows) - (sums / len(rows)) ** 2, 0))
    largest = _largest(matrix)

    is_flag = (sums == filled) & (squares == filled)
    is_measured = (2 * filled >= len(rows)) & ~is_flag & (spread > 1e-6 * size)
    is_large = (size > np.where(is_measured, LARGE, LARGE_COUNT)) | (largest > HUGE)
    out_of_range = is_large | ((largest > 0) & (largest < TINY)) | (is_measured & (spread < FLAT))
    uneven = is_measured.any() and size.max() > UNEVEN * spread[is_measured].min()
    if not uneven and not out_of_range.any():
        return []
    return [
        {"column": column, **fit_scaling(sample[:, [column]].toarray()[:, 0])}
        for column in np.flatnonzero(out_of_range | is_measured).tolist()
    ]


def _largest(matrix: Matrix) -> np.ndarray:
    if isinstance(matrix, np.ndarray):
        return np.maximum(matrix.max(axis=0), -matrix.min(axis=0).astype(np.float64))
    return abs(matrix.astype(np.float64)).max(axis=0).toarray().ravel()


def scaled_matrix(scalings: list[Scaling], matrix: Matrix) -> Matrix:
    if not scalings:
        return matrix
    columns = [scaling["column"] for scaling in scalings]
    if isinstance(matrix, np.ndarray):
        result = matrix.astype(np.float32)
        for scaling, column in zip(scalings, columns, strict=True):
            result[:, column] = scaled(scaling, matrix[:, column].astype(np.float64))
        return result
    by_column = sparse.csc_array(matrix, dtype=np.float64)
    changed = [
        sparse.csc_array(scaled(scaling, by_column[:, [column]].toarray()))
        for scaling, column in zip(scalings, columns, strict=True)
    ]
    order = np.arange(matrix.shape[1])
    order[columns] = matrix.shape[1] + np.arange(len(columns))
    return sparse.hstack([by_column, *changed], "csc", np.float32)[:, order].tocsr()


def matrix_treatment(scalings: list[Scaling], width: int) -> str:
    done = f"{len(scalings):,} of them scaled" if scalings else "as they are"
    return f"{width:,} features, {done}"


def weight_unit(weights: np.ndarray | None) -> float:
    """The median edge weight. Measured in it, a self-loop weighs as much as a usual edge."""
    if weights is None:
        return 1.0
    positive = weights[(weights > 0) & np.isfinite(weights)]
    return float(np.median(positive)) if len(positive) else 1.0
