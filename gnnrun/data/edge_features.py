"""Keeping a row of features with each edge, while edges are merged, dropped and reversed.

An edge is known by its key, target * nodes + source. A graph's rows are in the order of its keys.
"""

import numpy as np
from scipy import sparse


def edge_keys(adjacency: sparse.csr_array) -> np.ndarray:
    entries = adjacency.tocoo()
    return np.sort(_keys(entries.col, entries.row, adjacency.shape[0]))


def merged_rows(
    sources: np.ndarray,
    targets: np.ndarray,
    rows: np.ndarray | None,
    adjacency: sparse.csr_array,
) -> np.ndarray | None:
    """From a row for each listed edge, one for each edge of the `adjacency` that was built from
    that list. A repeated edge gets the mean of its rows."""
    if rows is None:
        return None
    listed = _keys(sources, targets, adjacency.shape[0])
    distinct, which, counts = np.unique(listed, return_inverse=True, return_counts=True)
    ones = np.ones(len(listed), np.float32)
    summing = sparse.csr_array((ones, (which, np.arange(len(ones)))), (len(distinct), len(ones)))
    kept = distinct.searchsorted(edge_keys(adjacency))
    # Summing before dividing rounds alike on every processor, which keeps the fingerprint.
    return summing[kept] @ rows.astype(np.float32) / counts[kept, None].astype(np.float32)


def rows_among(rows: np.ndarray, adjacency: sparse.csr_array, keep: np.ndarray) -> np.ndarray:
    """The rows of the edges whose ends are both kept."""
    targets, sources = np.divmod(edge_keys(adjacency), len(keep))
    return rows[keep[targets] & keep[sources]]


def carried_over(
    adjacency: sparse.csr_array, *earlier: tuple[sparse.csr_array, np.ndarray]
) -> np.ndarray:
    """The rows for `adjacency`, from `earlier` edges on the same nodes and their rows. An edge
    takes the first row that it had or, if it is new, that of its reverse."""
    nodes = adjacency.shape[0]
    known = np.concatenate([edge_keys(edges) for edges, _ in earlier])
    rows = np.concatenate([rows for _, rows in earlier])
    targets, sources = np.divmod(known, nodes)
    both_ways = np.concatenate([known, _keys(targets, sources, nodes)])
    distinct, first = np.unique(both_ways, return_index=True)
    places = first[distinct.searchsorted(edge_keys(adjacency))]
    return rows[places % max(1, len(known))]


def _keys(sources: np.ndarray, targets: np.ndarray, nodes: int) -> np.ndarray:
    return targets.astype(np.int64) * nodes + sources.astype(np.int64)
