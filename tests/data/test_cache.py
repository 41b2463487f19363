"""Processed graphs on disk."""

import os
from pathlib import Path

import numpy as np
from helpers import TINY, load, result_in
from scipy import sparse


def test_the_cache_is_rebuilt_when_damaged_or_stale():
    def save(value):
        np.savez("g.npz", edges=[[0, 1]], node_labels=[0, 1], node_features=[[value], [1.0]])

    def first_feature():
        return load("dataset=npz", "dataset.path=g.npz", "cache_dir=cache").features[0, 0]

    save(2.0)
    assert first_feature() == 2
    for path in sorted(Path("cache").rglob("*.*")):
        content = path.read_bytes()
        for damaged in (
            b"",
            content[:-4] + b"\x00\x00\x11\x42",
            content.replace(b"false", b"true"),
        ):
            path.write_bytes(damaged)
            assert first_feature() == 2
    before = Path("g.npz").stat()
    save(3.0)
    os.utime("g.npz", ns=(before.st_atime_ns, before.st_mtime_ns + (os.name == "nt") * 10**9))
    assert first_feature() == 3


def test_memory_mapped_features_give_the_same_run(cli):
    dense = (*TINY, "dataset.dense=true", "sampler=neighbor")
    assert isinstance(load(*dense, "dataset.mmap=true").features, np.memmap)
    assert sparse.issparse(load().features)
    for mmap in ("true", "false"):
        cli(*dense, f"dataset.mmap={mmap}", f"hydra.run.dir={mmap}")
    assert result_in("true")["summary"] == result_in("false")["summary"]
