"""The graph2gauss citation graphs, as PyG's CitationFull reads them."""

from dataclasses import replace
from pathlib import Path

from gnnrun.config.datasets import HostedDataset
from gnnrun.data.download import fetch_file
from gnnrun.data.graph import Graph, build_adjacency
from gnnrun.data.readers import npz


def locate(dataset: HostedDataset, data_dir: Path) -> list[Path]:
    return [fetch_file(data_dir / dataset.folder / "raw", dataset.url, None)]


def read(dataset: HostedDataset, files: list[Path], data_dir: Path) -> Graph:
    """Binary features, no edge weights and no self-loops."""
    graph = npz.read(dataset, files, data_dir)
    targets, sources = graph.adjacency.nonzero()
    distinct = sources != targets
    adjacency = build_adjacency(sources[distinct], targets[distinct], graph.num_nodes)
    return replace(graph, features=graph.features > 0, adjacency=adjacency, weighted=False)
