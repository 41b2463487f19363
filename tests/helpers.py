import json
from pathlib import Path

import numpy as np
import torch

from gnnrun.compose.catalog import Catalog
from gnnrun.compose.composer import Composer
from gnnrun.compose.overrides import quote_text
from gnnrun.config.validation import parse_config
from gnnrun.data.graph import build_adjacency
from gnnrun.data.load import load_graph

CPU = torch.device("cpu")
TINY = ("dataset.nodes=200", "dataset.features=120", "trainer.epochs=5", "workers=1")
CSV = (
    "dataset=csv",
    "dataset.nodes=n.csv",
    "dataset.edges=e.csv",
    "dataset.label=topic",
    "workers=1",
)
TIMINGS = ("seconds", "train_seconds", "first_epoch_seconds")


def configure(*overrides):
    composed = Composer(Catalog()).compose(quote_text(overrides))
    return parse_config(composed.settings, composed.typed)


def load(*overrides):
    config = configure(*overrides)
    return load_graph(config.dataset, config.data_dir, config.cache_dir)


def awkward_graph(seed, nodes=40, edges=120, weighted=False):
    """Directed, with self-loops, a hub and isolated nodes."""
    rng = np.random.default_rng(seed)
    sources, targets = rng.integers(nodes - 3, size=(2, edges))
    sources[:4], targets[4:20] = targets[:4], 0
    return build_adjacency(sources, targets, nodes, rng.random(edges) + 0.1 if weighted else None)


def edge_index(adjacency):
    entries = adjacency.tocoo()
    return torch.from_numpy(np.stack([entries.col, entries.row])).long()


def result_in(folder):
    return json.loads(Path(folder, "result.json").read_text("utf-8"))


def numbers(folder):
    """Everything under `folder` that must not depend on how or when it was run."""
    found = {}
    for path in Path(folder).rglob("*"):
        name = path.relative_to(folder).as_posix()
        if path.name == "result.json":
            runs = result_in(path.parent)["runs"]
            found[name] = [{k: v for k, v in run.items() if k not in TIMINGS} for run in runs]
        elif path.name == "history.csv":
            found[name] = path.read_text()
        elif path.name == "checkpoint.pt":
            found[name] = {k: v.tolist() for k, v in torch.load(path, weights_only=True).items()}
    assert found
    return found


def save_graph(nodes=12, **changes):
    arrays = {
        "edges": [[0, 1], [1, 2]],
        "node_labels": np.arange(nodes) % 2,
        "node_features": np.eye(nodes, 3) + 1,
    }
    np.savez("g.npz", **arrays | changes)
    return "dataset=npz", "dataset.path=g.npz"


def tables(nodes, edges, *overrides, suffix=".csv"):
    for name, content in ((f"n{suffix}", nodes), (f"e{suffix}", edges)):
        if content is not None:
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    files = f"dataset.nodes=n{suffix}", f"dataset.edges=e{suffix}"
    return load(
        "dataset=csv", *files, "dataset.label=topic", "dataset.undirected=false", *overrides
    )


def dense(matrix):
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
