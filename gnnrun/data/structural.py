"""Features for a graph that has none. They use no labels, and nothing is fitted."""

import hashlib

import numpy as np
from scipy import sparse

DEGREE_BINS, POSITION_BYTES, WALK_STEPS = 24, 8, 6
LANDMARKS = 200


def structural_features(
    adjacency: sparse.csr_array, ids: np.ndarray, positions: bool
) -> np.ndarray:
    """A node's role (its degree, and its neighbours') and its position (what lies near it)."""
    edges = (adjacency + adjacency.T).astype(bool).astype(np.float32).tocsr()
    degree = np.diff(edges.indptr).astype(np.float32)[:, None]
    log_degree = np.log2(1 + degree)
    # Soft bins, half an octave wide, let a linear layer learn any smooth function of degree.
    centres = np.arange(DEGREE_BINS, dtype=np.float32)
    bins = np.maximum(0, 1 - np.abs(np.minimum(2 * log_degree, centres[-1]) - centres))
    role = [log_degree / 4, bins, edges @ bins / np.maximum(degree, 1)]
    if not positions:
        return np.hstack(role, dtype=np.float32)

    # Random signs, averaged along short walks, come to agree within a community. They are drawn
    # from the ids, so a node keeps its position when the files are reordered or grow.
    position = np.unpackbits(_hashes(ids).view(np.uint8)).reshape(len(ids), -1) - np.float32(0.5)
    for _ in range(WALK_STEPS):
        position = (position + edges @ position) / (1 + degree)
    position /= np.linalg.norm(position, axis=1, keepdims=True) + 1e-12
    return np.hstack([*role, position], dtype=np.float32)


def landmarks(adjacency: sparse.csr_array, ids: np.ndarray) -> list[str]:
    """A sample of the edges, by which a graph is known again however it is ordered or has grown."""
    return [f"{key:x}" for key in _edge_keys(adjacency, ids)[:LANDMARKS].tolist()]


def share_found(marks: list[str], adjacency: sparse.csr_array, ids: np.ndarray) -> float:
    keys = np.array([int(mark, 16) for mark in marks], np.uint64)
    return float(np.isin(keys, _edge_keys(adjacency, ids)).mean()) if marks else 1.0


def _edge_keys(adjacency: sparse.csr_array, ids: np.ndarray) -> np.ndarray:
    """Sorted hashes of the pairs of ids, in either direction."""
    hashes, (targets, sources) = _hashes(ids), adjacency.nonzero()
    return np.unique(hashes[targets] + hashes[sources])


def _hashes(ids: np.ndarray) -> np.ndarray:
    digests = (
        hashlib.blake2b(str(id_).encode(), digest_size=POSITION_BYTES).digest()
        for id_ in ids.tolist()
    )
    return np.frombuffer(b"".join(digests), "<u8")
