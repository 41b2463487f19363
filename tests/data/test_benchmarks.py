"""The Amazon, Coauthor, heterophilous and WikiCS graphs, against PyG's readers."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import configure, dense, edge_index, load, result_in
from torch_geometric import datasets, transforms

from gnnrun.data.load import load_graph
from gnnrun.data.splits import describe_split, draw_split
from gnnrun.errors import GnnrunError

NODES = 60


def read(*words):
    config = configure(*words)
    return load_graph(config.dataset, config.data_dir, config.cache_dir), config


def parts(graph, config, seed):
    split = draw_split(graph, config.split, seed)
    return [split.train.tolist(), split.val.tolist(), split.test.tolist()]


def nodes_of(*masks):
    return [mask.nonzero()[:, 0].tolist() for mask in masks]


def assert_same_graph(ours, theirs):
    np.testing.assert_allclose(dense(ours.features), theirs.x, rtol=1e-6)
    np.testing.assert_array_equal(ours.labels, theirs.y)
    assert torch.equal(edge_index(ours.adjacency.T.tocsr()).flip(0), theirs.edge_index)
    assert (ours.adjacency.data == 1).all()


def miniature(name, splits):
    """Write a small graph in the dataset's layout, and return the words that read it."""
    rng = np.random.default_rng(0)
    dataset = configure(f"dataset={name}").dataset
    path = Path("data", dataset.folder, "raw", dataset.url.rpartition("/")[2])
    path.parent.mkdir(parents=True)
    features = rng.normal(size=(NODES, 5)).astype(np.float32)
    labels = np.arange(NODES) % 2
    edges = rng.integers(NODES, size=(150, 2))
    is_test = np.arange(NODES) >= 40
    roles = np.where(is_test, 3, rng.integers(3, size=(splits, NODES)))
    if name == "wikics":
        content = {
            "features": features.tolist(),
            "labels": labels.tolist(),
            "links": [edges[edges[:, 0] == node, 1].tolist() for node in range(NODES)],
            "train_masks": (roles == 0).tolist(),
            "val_masks": (roles == 1).tolist(),
            "stopping_masks": (roles == 2).tolist(),
            "test_mask": is_test.tolist(),
        }
        path.write_text(json.dumps(content))
    else:
        masks = {"train_masks": roles == 0, "val_masks": roles == 1, "test_masks": roles >= 2}
        np.savez(path, node_features=features, node_labels=labels, edges=edges, **masks)
    return f"dataset={name}", "data_dir=data"


def test_photo_under_luos_recipe_is_pygs_graph_with_the_stored_split(real):
    raw = real("Amazon") / "Photo/raw"
    shutil.copytree(raw, "pyg/Photo/raw")
    Path("pyg/Photo").chmod(0o755)
    graph, config = read("experiment=luo2024/gcn", "dataset=photo")
    assert_same_graph(graph, datasets.Amazon("pyg", "Photo", transforms.NormalizeFeatures())[0])
    stored = np.load(raw / "amazon-photo_split.npz")
    expected = [sorted(stored[key]) for key in ("train", "valid", "test")]
    assert parts(graph, config, 0) == parts(graph, config, 1) == expected
    assert describe_split(graph, config.split) == "luo2024"


@pytest.mark.parametrize(
    "name, folder, nodes, edges",
    [
        ("computers", "Amazon", 13_381, 245_778),
        ("photo", "Amazon", 7_487, 119_043),
        ("coauthor_cs", "Coauthor", 18_333, 81_894),
        ("coauthor_physics", "Coauthor", 34_493, 247_962),
    ],
)
def test_shchurs_recipe_has_the_papers_graph_sizes(real, name, folder, nodes, edges):
    real(folder)
    graph = load("experiment=shchur2018/gcn", f"dataset={name}")
    assert (graph.num_nodes, graph.adjacency.nnz) == (nodes, 2 * edges)
    assert graph.features.max() == 1


@pytest.mark.parametrize(
    "name, nodes, metric, in_luo",
    [
        ("minesweeper", 10_000, "auc", 3),
        ("tolokers", 11_758, "auc", 3),
        ("squirrel", 2_223, "acc", 10),
        ("chameleon", 890, "acc", 10),
    ],
)
def test_heterophilous_graphs_have_their_splits_and_metric(real, name, nodes, metric, in_luo):
    (file,) = real("Heterophilous").glob(f"{name}*/raw/*.npz")
    stored = np.load(file)
    masks = [torch.from_numpy(stored[f"{role}_masks"]) for role in ("train", "val", "test")]
    for split, count in (("auto", 10), ("luo2024", in_luo)):
        graph, config = read(f"dataset={name}", f"split={split}")
        assert graph.num_nodes == nodes
        assert (config.metric, config.stopping.monitor) == (metric, f"val_{metric}")
        for seed in (2, 7, 11):
            assert parts(graph, config, seed) == nodes_of(*(mask[seed % count] for mask in masks))


@pytest.mark.parametrize(
    "name, metric", [("roman_empire", "acc"), ("amazon_ratings", "acc"), ("questions", "auc")]
)
def test_a_heterophilous_miniature_is_read_as_pyg_reads_it_and_trains(name, metric, cli):
    words = miniature(name, splits=10)
    graph, config = read(*words)
    theirs = datasets.HeterophilousGraphDataset("data/Heterophilous", name)[0]
    assert_same_graph(graph, theirs)
    masks = theirs.train_mask[:, 4], theirs.val_mask[:, 4], theirs.test_mask[:, 4]
    assert parts(graph, config, 4) == nodes_of(*masks)
    cli(*words, "model.hidden=8", "trainer.epochs=2", "hydra.run.dir=run")
    assert result_in("run")["metric"] == metric


def test_a_wikics_miniature_validates_on_the_validation_and_stopping_nodes():
    words = miniature("wikics", splits=20)
    graph, config = read(*words)
    theirs = datasets.WikiCS("data/WikiCS", is_undirected=True)[0]
    assert_same_graph(graph, theirs)
    val = theirs.val_mask | theirs.stopping_mask
    expected = nodes_of(theirs.train_mask[:, 17], val[:, 17], theirs.test_mask)
    assert parts(graph, config, 17) == expected
    assert len(load(*words, "split=luo2024").splits) == 3


@pytest.mark.parametrize("content", ["{}", "[]", "<html>"])
def test_a_damaged_wikics_file_is_named(content):
    words = miniature("wikics", splits=1)
    Path("data/WikiCS/raw/data.json").write_text(content)
    with pytest.raises(GnnrunError, match=r"data\.json is damaged"):
        load(*words)


def test_a_seed_for_stored_splits_is_refused():
    with pytest.raises(GnnrunError, match=r"split\.seed has no effect"):
        configure("dataset=photo", "split=luo2024", "split.seed=1")


def test_another_file_cannot_pass_as_a_benchmark(real):
    folder = Path("data/Heterophilous/minesweeper/raw")
    folder.mkdir(parents=True)
    other = real("Heterophilous") / "chameleon_filtered/raw/chameleon_filtered.npz"
    shutil.copyfile(other, folder / "minesweeper.npz")
    with pytest.raises(GnnrunError, match="checksum of the published minesweeper"):
        load("dataset=minesweeper", "data_dir=data")
