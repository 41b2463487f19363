"""Processed graphs on disk: plain files, and an index that shows if they are stale or damaged."""

import json
import zlib
from pathlib import Path

import numpy as np
from scipy import sparse

from gnnrun.data.graph import Graph
from gnnrun.files import atomic_writer, write_atomically

_INDEX = "index.json"
_FIELDS = "fields.json"  # The graph's fields that are not arrays, and the shapes of sparse ones.
_CSR_PARTS = ("data", "indices", "indptr")


def write(folder: Path, graph: Graph, stamp: str) -> None:
    arrays: dict[str, np.ndarray] = {}
    plain = {}
    shapes = {}
    for name, value in vars(graph).items():
        if isinstance(value, np.ndarray):
            arrays[name] = value
        elif sparse.issparse(value):
            arrays |= {f"{name}.{part}": getattr(value, part) for part in _CSR_PARTS}
            shapes[name] = [int(size) for size in value.shape]
        else:
            plain[name] = value
    for name, array in arrays.items():
        with atomic_writer(folder / f"{name}.npy") as file:
            np.save(file, array, allow_pickle=False)
    write_atomically(folder / _FIELDS, json.dumps([plain, shapes, list(arrays)]))
    files = [_FIELDS, *(f"{name}.npy" for name in arrays)]
    checksums = {name: _checksum(folder / name) for name in files}
    write_atomically(folder / _INDEX, json.dumps({"stamp": stamp, "checksums": checksums}))


def read(folder: Path, stamp: str, mmap: bool) -> Graph | None:
    """None if the graph has to be built again."""
    try:
        index = json.loads((folder / _INDEX).read_bytes())
        if index["stamp"] != stamp:
            return None
        for name, checksum in index["checksums"].items():
            if _checksum(folder / name) != checksum:
                return None
        plain, shapes, names = json.loads((folder / _FIELDS).read_bytes())
        arrays = {}
        for name in names:
            # Copy-on-write, because torch wants writable arrays.
            is_mapped = name == "positions" or (mmap and name.startswith("features"))
            arrays[name] = np.load(folder / f"{name}.npy", mmap_mode="c" if is_mapped else None)
    except (OSError, ValueError, TypeError, KeyError):
        return None
    for name, shape in shapes.items():
        parts = tuple(arrays.pop(f"{name}.{part}") for part in _CSR_PARTS)
        arrays[name] = sparse.csr_array(parts, shape=tuple(shape))
    return Graph(**arrays, **plain)


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
