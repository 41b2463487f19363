"""A graph's nodes in parts of about equal size, with few edges between the parts."""

import zipfile
from pathlib import Path

import numpy as np
from filelock import FileLock
from scipy import sparse

from gnnrun.data.adjacency import without_self_loops
from gnnrun.data.graph import digest
from gnnrun.files import atomic_writer


def partition(adjacency: sparse.csr_array, parts: int, cache_dir: Path) -> np.ndarray:
    """Each node's part. It depends on the edges alone, so all seeds and models share it."""
    folder = cache_dir / "partitions"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / f"{digest([adjacency])}-{parts}.npz"
    with FileLock(path.with_suffix(".lock")):  # Seeds that start together wait for the first.
        try:
            with path.open("rb") as file:
                return np.load(file)["part_of"]
        except (OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile):  # Absent or damaged.
            part_of = _metis(adjacency, parts)
        with atomic_writer(path) as file:
            np.savez(file, part_of=part_of)
        return part_of


def _metis(adjacency: sparse.csr_array, parts: int) -> np.ndarray:
    import pymetis

    links = without_self_loops(adjacency + adjacency.T)  # METIS takes no other kind of graph.
    graph = pymetis.CSRAdjacency(links.indptr.astype(np.int64), links.indices.astype(np.int64))
    found = pymetis.part_graph(parts, graph, options=pymetis.Options(seed=0))
    return np.asarray(found.vertex_part, np.int32)
