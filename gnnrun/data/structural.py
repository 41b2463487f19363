"""Features for a graph that has none. They use no labels, and nothing is fitted."""

import hashlib

import numpy as np
from scipy import sparse

DEGREE_BINS, POSITION_BYTES, WALK_STEPS = 24, 8, 6


def structural_features(adjacency: sparse.csr_array, ids: np.ndarray) -> np.ndarray:
    """A node's role (its degree, and its neighbours') and its position (what lies near it)."""
    edges = (adjacency + adjacency.T).astype(bool).astype(np.float32).tocsr()
    degree = np.diff(edges.indptr).astype(np.float32)[:, None]
    log_degree = np.log2(1 + degree)
    # Soft bins, half an octave wide, let a linear layer learn any smooth function of degree.
    centres = np.arange(DEGREE_BINS, dtype=np.float32)
    bins = np.maximum(0, 1 - np.abs(np.minimum(2 * log_degree, centres[-1]) - centres))

    # Random signs, averaged along short walks, come to agree within a community. They are drawn
    # from the ids, so a node keeps its position when the files are reordered or grow.
    hashes = b"".join(
        hashlib.blake2b(str(id_).encode(), digest_size=POSITION_BYTES).digest()
        for id_ in ids.tolist()
    )
    bits = np.unpackbits(np.frombuffer(hashes, np.uint8)).reshape(len(ids), -1)
    position = bits - np.float32(0.5)
    for _ in range(WALK_STEPS):
        position = (position + edges @ position) / (1 + degree)
    position /= np.linalg.norm(position, axis=1, keepdims=True) + 1e-12
    return np.hstack(
        [log_degree / 4, bins, edges @ bins / np.maximum(degree, 1), position], dtype=np.float32
    )
