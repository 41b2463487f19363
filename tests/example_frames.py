"""A small graph as two DataFrames, in which the features and the edges both tell the topic."""

import numpy as np
import pandas

import gnnrun

COUNT = 60
QUICK = {"trainer.epochs": 3, "workers": 1}


def example(ids=None):
    rng = np.random.default_rng(0)
    ids = pandas.Series(np.arange(COUNT) + 100 if ids is None else ids)
    topics = np.arange(COUNT) % 2
    nodes = pandas.DataFrame(
        {
            "id": ids,
            "topic": np.array(["cats", "dogs"])[topics],
            "size": (rng.normal(size=COUNT) + topics).round(3),
        }
    )
    ends = {"source": np.arange(COUNT), "target": (np.arange(COUNT) + 2) % COUNT}
    edges = pandas.DataFrame({name: ids.array.take(rows) for name, rows in ends.items()})
    return nodes, edges


def train(nodes, edges, *overrides, label="topic", **settings):
    return gnnrun.run(QUICK, *overrides, nodes=nodes, edges=edges, label=label, **settings)
