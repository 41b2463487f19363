"""What is done to a graph after it is read."""

import numpy as np
from helpers import load


def test_largest_components_have_shchurs_sizes(real):
    real("Planetoid")
    graphs = [load("experiment=shchur2018/gcn", f"dataset={name}") for name in ("cora", "citeseer")]
    assert [(g.num_nodes, g.adjacency.nnz // 2) for g in graphs] == [(2485, 5069), (2110, 3668)]


def test_transforms():
    np.savez(
        "g.npz",
        edges=[[0, 1], [0, 1], [2, 1], [3, 4]],
        node_labels=[0, 1, 0, 1, 0],
        node_features=[[1, 3], [0, 0], [2, 2], [-1, 1], [3, 4]],
    )
    words = "dataset=npz", "dataset.path=g.npz"
    assert load(*words, "dataset.undirected=false").degrees.tolist() == [0, 2, 0, 0, 1]
    assert load(*words).degrees.tolist() == [1, 2, 1, 1, 1]
    assert load(*words, "dataset.normalize=row").features[:4].tolist() == [
        [0.25, 0.75],
        [0, 0],
        [0.5, 0.5],
        [-0.5, 0.5],
    ]
    standard = load(*words, "dataset.normalize=standardize").features
    np.testing.assert_allclose([standard.mean(0), standard.std(0)], [[0, 0], [1, 1]], atol=1e-6)
    assert load(*words, "dataset.largest_component=true").ids.tolist() == [0, 1, 2]
