"""The `dataset.*` switches that apply to every source."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from gnnrun.config.datasets import Dataset, OwnDataset
from gnnrun.data.adjacency import without_self_loops
from gnnrun.data.copies import find_copies
from gnnrun.data.edge_features import carried_over, rows_among
from gnnrun.data.graph import UNLABELLED, Graph, Matrix, check, compact, digest
from gnnrun.data.structural import with_structural_features
from gnnrun.errors import GnnrunError


def prepare(graph: Graph, dataset: Dataset) -> Graph:
    has_features = graph.num_features > 0
    if has_features and isinstance(dataset, OwnDataset) and not dataset.positions:
        raise GnnrunError("dataset.positions applies to graphs without features. Remove it.")
    if not has_features:
        graph = with_structural_features(graph, dataset)
    whole_adjacency = graph.adjacency
    graph = replace(graph, features=compact(graph.features))
    if not isinstance(graph.features, np.ndarray):
        graph.features.sum_duplicates()  # A stored CSR matrix may repeat an entry.
    check(graph)
    if dataset.labelled_only:
        graph = _subgraph(graph, graph.labels != UNLABELLED)
    if dataset.largest_component:
        from scipy.sparse.csgraph import connected_components

        component = connected_components(graph.adjacency, connection="weak")[1]
        graph = _subgraph(graph, component == np.bincount(component).argmax())
    if has_features and graph.splits is None:
        graph = replace(graph, originals=find_copies(graph.features, graph.labels))
    edges = graph.adjacency
    # Positions and embeddings round differently on each processor, so their sources stand in.
    features = graph.features
    if graph.positions is not None:
        features = whole_adjacency
    elif graph.fingerprint:  # The reader's digest of those sources.
        features = np.frombuffer(graph.fingerprint.encode(), np.uint8)
    parts = (features, edges, graph.labels, graph.splits, graph.ids, graph.values)
    # What follows are choices about the model, so they leave the fingerprint unchanged.
    fingerprint = digest(part for part in parts if part is not None)
    if dataset.drop_self_loops:
        edges = without_self_loops(edges)
    if dataset.undirected:
        edges = edges.maximum(edges.T).tocsr()
    if graph.edge_features is not None:
        rows = carried_over(edges, (graph.adjacency, graph.edge_features))
        graph = replace(graph, edge_features=rows)
    return _normalize(replace(graph, adjacency=edges, fingerprint=fingerprint), dataset.normalize)


def _subgraph(graph: Graph, keep: np.ndarray) -> Graph:
    rows = graph.edge_features
    return replace(
        graph,
        features=graph.features[keep],
        adjacency=graph.adjacency[keep][:, keep],
        edge_features=None if rows is None else rows_among(rows, graph.adjacency, keep),
        labels=graph.labels[keep],
        values=None if graph.values is None else graph.values[keep],
        splits=None if graph.splits is None else graph.splits[:, keep],
        ids=graph.node_ids[keep],
    )


def _normalize(graph: Graph, how: str) -> Graph:
    features: Matrix = graph.features
    codebook = dict(graph.codebook)
    if how == "none":
        return graph
    if how == "row":
        sums = abs(features).sum(axis=1)
        features = sparse.diags_array(1 / np.where(sums > 0, sums, 1)) @ features
    elif how == "binary":
        features = features > 0
    else:
        features = features if isinstance(features, np.ndarray) else features.toarray()
        if "standardize" not in codebook:  # Present when a stored model meets new files.
            moments = features.mean(0, np.float64), features.std(0, np.float64)
            codebook["standardize"] = [moment.tolist() for moment in moments]
        mean, std = np.array(codebook["standardize"], np.float32)
        features = (features - mean) / np.where(std > 0, std, 1)
    return replace(graph, features=compact(features), codebook=codebook)
