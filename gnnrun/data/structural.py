"""Features for a graph that has none: each node's role and its position. They use no labels."""

import hashlib
from dataclasses import replace

import numpy as np
from scipy import sparse

from gnnrun.config.datasets import Dataset, OwnDataset, TableDataset
from gnnrun.data.adjacency import without_self_loops
from gnnrun.data.graph import Graph, digest
from gnnrun.data.positions import fit_positions, place_nodes

DEGREE_BINS, POSITION_BYTES, WALK_STEPS = 24, 8, 6
LANDMARKS = 200


def with_structural_features(graph: Graph, dataset: Dataset) -> Graph:
    """If the graph comes with a run's stored `positions`, its nodes are placed by those."""
    # A benchmark lacks features only under a model that reads none, so it gets the cheaper kind.
    setting = dataset.positions if isinstance(dataset, OwnDataset) else "hashed"
    edges = (graph.adjacency + graph.adjacency.T).astype(bool).astype(np.float32).tocsr()
    keys = _hashes(graph.node_ids)
    codebook = dict(graph.codebook)
    blocks = _roles(edges)
    table = graph.positions
    if setting == "hashed":
        blocks.append(_hashed_positions(edges, keys))
    elif setting:
        edges = without_self_loops(edges)
        if table is None:
            table = fit_positions(edges, keys)
            codebook["positions"] = digest([table])
        positions = place_nodes(table, edges, keys)
        # Entries of about 1, like those of a standardised column, hold up against weight decay.
        blocks.append(positions * np.float32(np.sqrt(positions.shape[1])))
    if setting and isinstance(dataset, TableDataset) and "landmarks" not in codebook:
        # A sample of the edges, by which the graph is known again when it is reordered or grows.
        marks = _edge_keys(graph.adjacency, keys)[:LANDMARKS]
        codebook["landmarks"] = [f"{mark:x}" for mark in marks.tolist()]
    features = np.hstack(blocks, dtype=np.float32)
    purpose = "degree and position" if setting else "degree"
    notes = [*graph.notes, f"no features: using {features.shape[1]} structural ones, for {purpose}"]
    return replace(graph, features=features, positions=table, notes=notes, codebook=codebook)


def _roles(edges: sparse.csr_array) -> list[np.ndarray]:
    """A node's degree, and its neighbours'."""
    degree = np.diff(edges.indptr).astype(np.float32)[:, None]
    log_degree = np.log2(1 + degree)
    # Soft bins, half an octave wide, let a linear layer learn any smooth function of degree.
    centres = np.arange(DEGREE_BINS, dtype=np.float32)
    bins = np.maximum(0, 1 - np.abs(np.minimum(2 * log_degree, centres[-1]) - centres))
    return [log_degree / 4, bins, edges @ bins / np.maximum(degree, 1)]


def _hashed_positions(edges: sparse.csr_array, keys: np.ndarray) -> np.ndarray:
    """Random signs, averaged along short walks, come to agree within a community. They are drawn
    from the ids, so nothing is fitted. Runs of format 1 were trained on these."""
    degree = np.diff(edges.indptr).astype(np.float32)[:, None]
    position = np.unpackbits(keys.view(np.uint8)).reshape(len(keys), -1) - np.float32(0.5)
    for _ in range(WALK_STEPS):
        position = (position + edges @ position) / (1 + degree)
    return position / (np.linalg.norm(position, axis=1, keepdims=True) + 1e-12)


def share_found(marks: list[str], adjacency: sparse.csr_array, ids: np.ndarray) -> float:
    """The share of a training graph's landmark edges that this graph has."""
    if not marks:
        return 1.0
    wanted = np.array([int(mark, 16) for mark in marks], np.uint64)
    return float(np.isin(wanted, _edge_keys(adjacency, _hashes(ids))).mean())


def _edge_keys(adjacency: sparse.csr_array, keys: np.ndarray) -> np.ndarray:
    """Sorted hashes of the pairs of ids, in either direction."""
    targets, sources = adjacency.nonzero()
    return np.unique(keys[targets] + keys[sources])


def _hashes(ids: np.ndarray) -> np.ndarray:
    digests = (
        hashlib.blake2b(str(id_).encode(), digest_size=POSITION_BYTES).digest()
        for id_ in ids.tolist()
    )
    return np.frombuffer(b"".join(digests), "<u8")
