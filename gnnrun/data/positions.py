"""Where each node lies in its graph: the leading eigenvectors, weighted as in NetMF.

Eigenvectors found a second time may come out rotated, and a trained model could not read those.
So they are found once and stored with the run, and later nodes are placed among the stored ones.
"""

import shutil
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy import sparse

from gnnrun.data.adjacency import normalized
from gnnrun.data.graph import digest
from gnnrun.errors import GnnrunError
from gnnrun.files import atomic_writer, replacing
from gnnrun.machine import require_memory

FILE = "positions.npy"
MIN_WIDTH, MAX_WIDTH = 8, 256
NODES_PER_DIMENSION = 32  # With more dimensions than this allows, a small graph overfits.
WINDOW = 10  # The longest walk that NetMF counts (Qiu et al. 2018).
CHUNK_ROWS = 8192


def fit_positions(edges: sparse.csr_array, keys: np.ndarray) -> np.ndarray:
    """A table of each node's `key` and its `position`, which has length 1, or 0 if the node has no
    neighbour. The `edges` are symmetric, and have no weights or self-loops."""
    from scipy.sparse.csgraph import connected_components

    from gnnrun.data.spectral import leading_eigenvectors

    nodes = len(keys)
    width = int(np.clip(nodes // NODES_PER_DIMENSION, MIN_WIDTH, MAX_WIDTH))
    component = connected_components(edges, directed=False)[1]
    sizes = np.bincount(component)[component]
    # Every component has an eigenvalue of 1, so many small ones would take all the dimensions.
    is_large = sizes > max(nodes / width, width)
    large = np.flatnonzero(is_large)
    require_memory(
        2 * 4 * width * len(large),
        f"Finding the positions of {nodes:,} nodes",
        "Give the nodes features, or set dataset.positions=false.",
    )
    table = np.zeros(nodes, [("key", "<u8"), ("position", "<f2", (width,))])
    table["key"] = keys
    if len(large):
        matrix = normalized(edges[large][:, large], "symmetric")
        values, vectors = leading_eigenvectors(matrix, width)
        walks = [np.maximum(values, 0) ** steps for steps in range(1, WINDOW + 1)]
        weights = np.sqrt(np.mean(walks, axis=0), dtype=np.float32)
        for start in range(0, len(large), CHUNK_ROWS):
            rows = slice(start, start + CHUNK_ROWS)
            table["position"][large[rows]] = _unit_rows(vectors[rows] * weights)

    # The nodes of a small component share one random direction, which tells it from the others.
    small = np.flatnonzero(~is_large & (sizes > 1))
    distinct, which = np.unique(component[small], return_inverse=True)
    directions = np.random.default_rng(0).standard_normal((len(distinct), width), np.float32)
    table["position"][small] = _unit_rows(directions).astype(np.float16)[which]
    return table


def place_nodes(table: np.ndarray, edges: sparse.csr_array, keys: np.ndarray) -> np.ndarray:
    """The positions of the nodes with these `keys`. One that the table lacks takes the mean
    direction of its neighbours, working outwards from the known nodes, or zeros if none is near."""
    if np.array_equal(table["key"], keys):
        return table["position"]
    order = np.argsort(table["key"])
    rows = order[table["key"][order].searchsorted(keys).clip(max=len(table) - 1)]
    positions = table["position"][rows].astype(np.float32)
    is_placed = (table["key"][rows] == keys) & positions.any(axis=1)
    is_waiting = table["key"][rows] != keys
    positions[is_waiting] = 0
    wave = np.flatnonzero(is_waiting & (edges @ is_placed > 0))
    while len(wave):
        theirs = edges[wave]
        positions[wave] = _unit_rows(theirs @ positions)
        is_waiting[wave] = False
        wave = np.unique(theirs.indices[is_waiting[theirs.indices]])
    return positions


def _unit_rows(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-30)


def read_positions(folder: Path, checksum: str) -> np.ndarray:
    """The table that is stored with the run in `folder`."""
    table = _mapped(folder / FILE)
    if table is None or digest([table]) != checksum:
        raise GnnrunError(
            f"{folder / FILE} is missing or damaged, and the model knows the nodes by the "
            "positions in it. Restore it, or train again."
        )
    return table


def keep_positions(table: np.ndarray, checksum: str, folder: Path, others: Iterable[Path]) -> None:
    """Store the table in `folder`. If one of the `others` has it already, the two share a file."""

    def has_table(place: Path) -> bool:
        stored = _mapped(place / FILE)
        return stored is not None and stored.shape == table.shape and digest([stored]) == checksum

    path = folder / FILE
    if has_table(folder):
        return
    for other in others:
        if has_table(other):
            with replacing(path) as scratch:
                try:
                    scratch.hardlink_to(other / FILE)
                except OSError:  # Some file systems have no links, and all limit their number.
                    shutil.copyfile(other / FILE, scratch)
            return
    with atomic_writer(path) as file:
        np.save(file, table, allow_pickle=False)


def _mapped(path: Path) -> np.ndarray | None:
    try:
        table = np.lib.format.open_memmap(path, mode="r")  # This never opens a pickle.
    except (OSError, ValueError):
        return None
    return table if table.dtype.names == ("key", "position") else None
