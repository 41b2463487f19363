"""The readers of published datasets and of NumPy archives."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import configure, edge_index, load, result_in, save_graph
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


def test_npz_never_opens_a_pickle():
    np.savez("g.npz", edges=[[0, 1]], node_labels=np.array([0, None], object))
    with pytest.raises(GnnrunError, match="not in the npz layout"):
        load("dataset=npz", "dataset.path=g.npz")


def test_a_missing_file_is_not_replaced_by_a_namesake(command):
    save_graph()
    assert "No such file" in command("dataset=npz", "dataset.path=elsewhere/g.npz", status=1)
