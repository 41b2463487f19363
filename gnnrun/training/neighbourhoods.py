"""A table with one row for each node that describes its neighbourhood, for models that read no
edges. The aggregates follow GraphLand (Bazhenov et al. 2025)."""

import numpy as np
from scipy import sparse

from gnnrun.data.adjacency import normalized
from gnnrun.data.graph import Matrix

MOST_COLUMNS, FEW_COLUMNS = 256, 32  # With more than few, only one hop's means are added.
MOST_VALUES = 30_000_000
FOLDS, LABEL_HOPS, FEW_OUTPUTS = 10, 3, 20


def choose_columns(features: Matrix, train: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """All the columns or, of many, those that go most with the goals of the training nodes."""
    most = min(MOST_COLUMNS, max(FEW_COLUMNS, MOST_VALUES // features.shape[0]))
    if features.shape[1] <= most:
        return np.arange(features.shape[1])
    rows = features[train]
    centred = (goals - goals.mean(axis=0)) / np.maximum(goals.std(axis=0), 1e-6)
    spread = np.sqrt(np.maximum((rows * rows).mean(axis=0) - rows.mean(axis=0) ** 2, 1e-12))
    strength = ((rows.T @ centred) ** 2).sum(axis=1) / spread**2
    return np.sort(np.argsort(-strength, kind="stable")[:most])


def aggregates(adjacency: sparse.csr_array, x: np.ndarray) -> list[np.ndarray]:
    mean = normalized(adjacency, "row")
    degrees = np.diff(adjacency.indptr)
    log_degrees = np.log1p(degrees, dtype=np.float32)[:, None]
    blocks = [log_degrees, mean @ log_degrees, mean @ x]
    if x.shape[1] > FEW_COLUMNS:
        return blocks
    blocks.append(mean @ blocks[-1])
    has_edges = degrees > 0
    extremes = np.full((2, *x.shape), np.nan, np.float32)
    for column in range(x.shape[1]) if has_edges.any() else ():
        values, starts = x[:, column][adjacency.indices], adjacency.indptr[:-1][has_edges]
        extremes[0, has_edges, column] = np.maximum.reduceat(values, starts)
        extremes[1, has_edges, column] = np.minimum.reduceat(values, starts)
    return [*blocks, *extremes]


def label_features(adjacency: sparse.csr_array, train: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """How many training labels lie one to three hops away, and their means.

    A training node gets those of the other folds, as a walk of two hops leads back to its own
    label. Any other node gets them all, which is only a tenth more.
    """
    nodes, width = adjacency.shape[0], goals.shape[1]
    mean = normalized(adjacency, "row")
    fold_of = np.full(nodes, FOLDS)
    fold_of[train] = np.random.default_rng(0).permutation(len(train)) % FOLDS
    hops = LABEL_HOPS if width <= FEW_OUTPUTS else LABEL_HOPS - 1
    table = np.empty((nodes, (hops + 1) * (width + 1)), np.float32)
    for fold in range(FOLDS + 1):
        shown = fold_of[train] != fold
        known = np.zeros((nodes, width + 1), np.float32)  # The last column counts the labels.
        known[train[shown], :-1] = goals[shown]
        known[train[shown], -1] = 1
        rows = np.flatnonzero(fold_of == fold)
        blocks = [adjacency[rows] @ known]
        for _ in range(hops):
            known = mean @ known
            reached = known[rows, -1:]
            blocks += [known[rows, :-1] / np.where(reached > 0, reached, np.nan), reached]
        table[rows] = np.hstack(blocks)
    return table
