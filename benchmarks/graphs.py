"""The benchmark's graphs, as files that gnnrun and a peer's environment can both read."""

from dataclasses import replace

import numpy as np

from gnnrun.compose.catalog import Catalog
from gnnrun.compose.composer import Composer
from gnnrun.compose.overrides import quote_text
from gnnrun.config.validation import parse_config
from gnnrun.data.graph import build_adjacency
from gnnrun.data.load import load_graph
from gnnrun.data.splits import draw_split


def resolve(overrides):
    composed = Composer(Catalog()).compose(quote_text(overrides))
    return parse_config(composed.settings, composed.typed)


def export(overrides, path, change=None, validate=True):
    """Save the graph and split of `overrides` in the layout of `dataset=npz`."""
    config = resolve(overrides)
    graph = load_graph(config.dataset, config.data_dir, config.cache_dir)
    graph = change(graph) if change else graph
    split, nodes = draw_split(graph, config.split, 0), np.arange(graph.num_nodes)
    features = graph.features
    np.savez(
        path,
        node_features=features if isinstance(features, np.ndarray) else features.toarray(),
        node_labels=graph.labels.clip(min=0),
        edges=np.stack(graph.adjacency.nonzero()[::-1], axis=1),
        train_masks=np.isin(nodes, split.train),
        val_masks=np.isin(nodes, split.val) & validate,
        test_masks=np.isin(nodes, split.test),
    )


def with_random_features(graph):
    """Of arxiv's width. Their values do not affect the time."""
    return replace(
        graph, features=np.random.default_rng(0).standard_normal((graph.num_nodes, 128), np.float32)
    )


def with_hubs(graph):
    """The first five nodes are each joined to half of the others."""
    others = np.arange(5, graph.num_nodes)
    pairs = np.array([(hub, node) for hub in range(5) for node in others[hub % 2 :: 2]]).T
    hubs = build_adjacency(*pairs, graph.num_nodes)
    return replace(graph, adjacency=(graph.adjacency + hubs + hubs.T).astype(bool).tocsr())


def write_tables(folder, nodes=1_000_000, columns=32, edges=10_000_000):
    import duckdb

    duckdb.execute("SET enable_progress_bar = false")

    numbers = ", ".join(f"round(random() * 10, 4) AS x{index}" for index in range(columns))
    end = f"'n' || floor(random() * {nodes})::INT"
    duckdb.sql(
        f"SELECT 'n' || i AS id, i % 7 AS topic, {numbers} FROM range({nodes}) t(i)"
    ).write_csv(str(folder / "n.csv"))
    duckdb.sql(f"SELECT {end} AS source, {end} AS target FROM range({edges})").write_csv(
        str(folder / "e.csv")
    )
    return [
        "dataset=csv",
        f"dataset.nodes={folder / 'n.csv'}",
        f"dataset.edges={folder / 'e.csv'}",
        "dataset.label=topic",
    ]
