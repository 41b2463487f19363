"""Readers, transforms, splits and the cache."""

import gzip
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import TINY, configure, edge_index, load, result_in
from scipy import sparse
from torch_geometric.datasets import CitationFull, Planetoid
from torch_geometric.utils import coalesce

from gnnrun.data.splits import draw_split
from gnnrun.errors import GnnrunError


def assert_equals_pyg(graph, data):
    assert torch.equal(torch.from_numpy(graph.features.toarray()), data.x)
    assert torch.equal(coalesce(edge_index(graph.adjacency)), coalesce(data.edge_index))
    assert graph.labels.clip(min=0).tolist() == data.y.tolist()


@pytest.mark.parametrize(("name", "unlabelled"), [("Cora", 0), ("CiteSeer", 15), ("PubMed", 0)])
def test_planetoid_equals_pyg(name, unlabelled, real):
    shutil.copytree(real("Planetoid") / name / "raw", f"pyg/{name}/raw")
    graph = load(f"dataset={name.lower()}", "dataset.normalize=none")
    assert (graph.labels < 0).sum() == unlabelled
    for kind in ("public", "full"):
        data, split = (
            Planetoid("pyg", name, kind)[0],
            draw_split(graph, configure(f"split={kind}").split, 0),
        )
        for part in ("train", "val", "test"):
            expected = np.flatnonzero(data[f"{part}_mask"].numpy() & (graph.labels >= 0))
            assert getattr(split, part).tolist() == expected.tolist()
    assert_equals_pyg(graph, data)


def test_citeseer_full_equals_pyg(real):
    shutil.copytree(real("CitationFull") / "citeseer/raw", "pyg/citeseer/raw")
    assert_equals_pyg(load("dataset=citeseer_full"), CitationFull("pyg", "citeseer")[0])


def test_largest_components_have_shchurs_sizes(real):
    real("Planetoid")
    graphs = [load("experiment=shchur2018/gcn", f"dataset={name}") for name in ("cora", "citeseer")]
    assert [(g.num_nodes, g.adjacency.nnz // 2) for g in graphs] == [(2485, 5069), (2110, 3668)]


def test_linqs_cora_names_planetoids_classes(real):
    linqs, cora = (
        load("dataset=linqs", f"dataset.path={real('own') / 'linqs_cora'}"),
        load("dataset=cora"),
    )
    sizes = [dict(zip(g.classes, np.bincount(g.labels), strict=True)) for g in (linqs, cora)]
    assert sizes[0] == sizes[1] and linqs.adjacency.nnz == cora.adjacency.nnz


def test_a_changed_pickle_is_not_opened(real):
    shutil.copytree(
        real("Planetoid") / "Cora", "data/Planetoid/Cora", copy_function=shutil.copyfile
    )
    Path("data/Planetoid/Cora/raw/ind.cora.x").write_bytes(b"cos\nmkdir\n(S'opened'\ntR.")
    with pytest.raises(GnnrunError, match=r"ind.cora.x does not have the published checksum"):
        load("dataset=cora", "data_dir=data")
    assert not Path("opened").exists()


def test_label_propagation_on_arxiv(real, cli):
    real("OGB")
    assert "arxiv cs lg" in cli("model=label_prop", "dataset=ogbn-arxiv", "hydra.run.dir=run")
    (run,) = result_in("run")["runs"]
    assert run["test_acc"] == pytest.approx(0.683, abs=0.002)
    assert run["split_sizes"] == [90941, 29799, 48603]


def test_another_ogb_set_by_config_alone_and_the_generated_mark(cli):
    folder = Path("data/OGB/ogbn_products")
    tables = {
        "raw/edge": "0,1\n1,2\n",
        "raw/node-label": "0\n1\n0\n1\nnan\n",
        "raw/node-feat": "1,2\n" * 5,
    }
    tables |= {
        f"split/sales_ranking/{k}": v
        for k, v in {"train": "0\n1\n", "valid": "2\n", "test": "3\n4\n"}.items()
    }
    for name, text in tables.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.csv.gz").write_bytes(gzip.compress(text.encode()))
    words = "dataset=ogbn-products", "data_dir=data", "trainer.epochs=2"
    assert "generated" not in cli(*words)
    (folder / "raw/GENERATED").touch()
    assert "ogbn-products (generated)" in cli(*words, "hydra.run.dir=run")
    assert "ogbn-products (generated)" in cli("report", "run")
    assert result_in("run")["runs"][0]["split_sizes"] == [2, 1, 1]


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


def test_npz_never_opens_a_pickle():
    np.savez("g.npz", edges=[[0, 1]], node_labels=np.array([0, None], object))
    with pytest.raises(GnnrunError, match="not in the npz layout"):
        load("dataset=npz", "dataset.path=g.npz")


def test_stored_splits_take_turns(real):
    graph = load("dataset=npz", f"dataset.path={real('own') / 'npz/chameleon_filtered.npz'}")
    drawn = [draw_split(graph, configure().split, seed).fingerprint for seed in range(11)]
    assert len(set(drawn)) == 10 and drawn[10] == drawn[0]
    assert (
        draw_split(graph, configure("split=public", "split.index=3").split, 0).fingerprint
        == drawn[3]
    )


@pytest.mark.parametrize(
    ("overrides", "sizes"),
    [
        ("split=per_class", (120, 500, 1000)),
        (
            "split=per_class split.train=5 split.val=7 split.val_per_class=true split.test=rest",
            (30, 42, 2828),
        ),
        ("split=ratio", (1740, 580, 580)),
        ("split=ratio split.train=0.1 split.val=0 split.stratified=true", (288, 0, 2612)),
    ],
)
def test_random_splits(overrides, sizes):
    graph = load()
    graph.labels[:100] = -1

    def draw(seed, *more):
        return draw_split(graph, configure(*overrides.split(), *more).split, seed)

    split = draw(0)
    nodes = np.concatenate([split.train, split.val, split.test])
    assert (len(split.train), len(split.val), len(split.test)) == pytest.approx(
        sizes, abs=3 * ("strat" in overrides)
    )
    assert len(set(nodes)) == len(nodes) and nodes.min() >= 100
    assert overrides == "split=ratio" or np.ptp(np.bincount(graph.labels[split.train])) <= 1
    assert (
        split.fingerprint
        == draw(0, "model=gat").fingerprint
        == draw(5, "split.fixed=true").fingerprint
    )
    assert split.fingerprint == draw(3, "split.cycle=3").fingerprint
    assert split.fingerprint not in (draw(1).fingerprint, draw(0, "split.seed=1").fingerprint)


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


def test_inspect(real, cli):
    real("Planetoid")
    lines = [" ".join(line.split()) for line in cli("inspect", "dataset=citeseer").splitlines()]
    assert {"nodes 3,327", "isolated nodes 48", "unlabelled nodes 15"} <= set(lines)
    assert "split public: 120 training, 500 validation, 1,000 test" in lines
    assert any(line.startswith("homophily 0.7") for line in lines)
    assert "demo (generated)" in cli("inspect")
