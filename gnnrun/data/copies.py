"""Nodes whose features are copies of one another. A model could recall their labels."""

import numpy as np
from scipy import sparse

from gnnrun.data.graph import UNLABELLED, Matrix, spread_rows

CHUNK_VALUES = 4_000_000
CHANCE = 0.01  # A copy has fewer expected twins than this for each that it really has.
COMMON_SHARE, NEVER_COMMON = 0.01, 5  # A row that so many nodes have is a common value.


def find_copies(features: Matrix, labels: np.ndarray) -> np.ndarray | None:
    """For each node, the first labelled node that it copies, or itself. None if there are none."""
    nodes = np.flatnonzero(labels != UNLABELLED)
    if not len(nodes) or not features.shape[1]:
        return None
    hashes = np.concatenate([_hashes(features[chunk]) for chunk in _chunks(features, nodes)])
    _, first, group, sizes = np.unique(hashes, True, True, True)
    repeated = np.flatnonzero((sizes > 1) & (sizes <= max(NEVER_COMMON, COMMON_SHARE * len(nodes))))
    if not len(repeated):
        return None
    twins = len(nodes) * _chances(features, nodes, nodes[first[repeated]])
    is_copy = np.isin(group, repeated[twins < CHANCE * (sizes[repeated] - 1)])
    originals = np.arange(len(labels), dtype=np.int32)
    originals[nodes[is_copy]] = nodes[first[group[is_copy]]]
    return originals if is_copy.any() else None


def _rows_per_chunk(features: Matrix) -> int:
    return max(1, CHUNK_VALUES * features.shape[0] // max(1, features.size))


def _chunks(features: Matrix, nodes: np.ndarray) -> list[np.ndarray]:
    return np.array_split(nodes, -(-len(nodes) // _rows_per_chunk(features)))


def _hashes(rows: Matrix) -> np.ndarray:
    """A weighted sum of the values' bits, which wraps round."""
    weights = np.random.default_rng(0).integers(2**64, size=rows.shape[1], dtype=np.uint64)
    if isinstance(rows, np.ndarray):
        return _bits(rows) @ weights
    return sparse.csr_array((_bits(rows.data), rows.indices, rows.indptr), rows.shape) @ weights


def _bits(values: np.ndarray) -> np.ndarray:
    positive_zeros = values.astype(np.float32) + np.float32(0)
    return positive_zeros.view(np.uint32).astype(np.uint64)


def _entries(rows: Matrix) -> tuple[sparse.csr_array, np.ndarray]:
    """The non-zero entries, and for each a number that stands for its column and its value."""
    entries = sparse.csr_array(rows)
    entries.eliminate_zeros()
    return entries, entries.indices.astype(np.uint64) << np.uint64(32) | _bits(entries.data)


def _chances(features: Matrix, nodes: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """How likely a node is to have each `wanted` node's row, were the columns independent."""
    rows = nodes[spread_rows(len(nodes), _rows_per_chunk(features))]
    sample, keys = _entries(features[rows])
    known, counts = np.unique(np.append(keys, np.iinfo(np.uint64).max), return_counts=True)
    zeros = len(rows) - np.bincount(sample.indices, minlength=features.shape[1])
    log_zero = np.log(np.maximum(zeros, 1) / len(rows))
    logs = []
    for chunk in _chunks(features, wanted):
        entries, keys = _entries(features[chunk])
        places = known.searchsorted(keys)
        shares = np.where(known[places] == keys, counts[places], 1) / len(rows)
        entries.data = np.log(shares) - log_zero[entries.indices]
        logs.append(log_zero.sum() + entries.sum(axis=1))
    return np.exp(np.concatenate(logs))
