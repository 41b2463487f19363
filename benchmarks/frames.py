"""Time the Python interface on a random graph: python benchmarks/frames.py NODES"""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas

import gnnrun

NUMBER_COLUMNS = 8
EDGES_PER_NODE = 5
NEW_NODES = 1000


def make_frames(first: int, count: int) -> tuple[pandas.DataFrame, pandas.DataFrame]:
    """Nodes numbered from `first`, with edges to any node up to the last of them."""
    rng = np.random.default_rng(first)
    ids = np.arange(first, first + count)
    nodes = pandas.DataFrame({f"x{n}": rng.normal(size=count) for n in range(NUMBER_COLUMNS)})
    nodes["id"] = ids
    nodes["plan"] = pandas.Categorical(rng.choice(["free", "plus", "team"], count))
    nodes["churn"] = nodes["x0"] + rng.normal(size=count) > 0
    sources = ids.repeat(EDGES_PER_NODE)
    targets = rng.integers(first + count, size=len(sources))
    return nodes, pandas.DataFrame({"source": sources, "target": targets})


@contextmanager
def timed(step: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"{step}: {time.perf_counter() - start:.2f} s", flush=True)


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:

        def train(name: str, nodes: pandas.DataFrame, edges: pandas.DataFrame) -> gnnrun.Result:
            settings = {"trainer.epochs": 1, "hydra.run.dir": f"{scratch}/{name}"}
            return gnnrun.run(
                settings, nodes=nodes, edges=edges, label="churn", cache_dir=scratch, quiet=True
            )

        train("warm-up", *make_frames(0, 1000)).predict()  # Loads torch and the kernels.
        frames = make_frames(0, count)
        new_nodes, new_edges = make_frames(count, NEW_NODES)
        with timed("run"):
            result = train("run", *frames)
        with timed("predict"):
            result.predict()
        with timed("load and predict"):
            gnnrun.load(result.folder).predict()
        with timed(f"predict with {NEW_NODES:,} new nodes"):
            result.predict(new_nodes=new_nodes, new_edges=new_edges, quiet=True)


if __name__ == "__main__":
    main(int(sys.argv[1]))
