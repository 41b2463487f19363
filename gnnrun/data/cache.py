"""Processed graphs on disk: plain arrays, and an index that shows if they are stale or damaged."""

import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from gnnrun.data.graph import Graph
from gnnrun.files import atomic_writer, write_atomically

_INDEX = "index.json"
_CSR_PARTS = ("data", "indices", "indptr")


def write(folder: Path, graph: Graph, stamp: str) -> None:
    arrays: dict[str, np.ndarray] = {}
    content: dict[str, Any] = {"stamp": stamp, "plain": {}, "sparse": {}}
    for name, value in vars(graph).items():
        if isinstance(value, np.ndarray):
            arrays[name] = value
        elif sparse.issparse(value):
            arrays |= {f"{name}.{part}": getattr(value, part) for part in _CSR_PARTS}
            content["sparse"][name] = [int(size) for size in value.shape]
        else:
            content["plain"][name] = value
    for name, array in arrays.items():
        with atomic_writer(folder / f"{name}.npy") as file:
            np.save(file, array, allow_pickle=False)
    content["checksums"] = {name: _checksum(folder / f"{name}.npy") for name in arrays}
    write_atomically(folder / _INDEX, json.dumps([_seal(content), content]))


def read(folder: Path, stamp: str, mmap: bool) -> Graph | None:
    """None if the graph has to be built again."""
    try:
        seal, content = json.loads((folder / _INDEX).read_bytes())
        if seal != _seal(content) or content["stamp"] != stamp:
            return None
        arrays = {}
        for name, checksum in content["checksums"].items():
            path = folder / f"{name}.npy"
            if _checksum(path) != checksum:
                return None
            # Copy-on-write, because torch wants writable arrays.
            arrays[name] = np.load(path, "c" if mmap and name.startswith("features") else None)
    except (OSError, ValueError, TypeError):
        return None
    for name, shape in content["sparse"].items():
        parts = tuple(arrays.pop(f"{name}.{part}") for part in _CSR_PARTS)
        arrays[name] = sparse.csr_array(parts, shape=tuple(shape))
    return Graph(**arrays, **content["plain"])


def _seal(content: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(content).encode())


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
