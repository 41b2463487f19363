"""Predictions from a stored run."""

import re
import shlex
from pathlib import Path

import duckdb
import numpy as np
import pandas
import pytest
import torch
from conftest import ROOT
from helpers import CSV, TINY, result_in

from gnnrun import GnnrunError

NEW_GRAPH = ("dataset.nodes=new.csv", "dataset.edges=e.csv")


@pytest.fixture
def nodes():
    rng = np.random.default_rng(0)
    group = np.arange(90) % 2
    frame = pandas.DataFrame(
        {"id": [f"{i:03}" for i in range(90)], "topic": np.array(["=1+1", "[b]<b>"])[group]}
    )
    frame["x"], frame["kind"] = 100 + 5 * group + rng.normal(size=90), rng.choice(list("pqr"), 90)
    frame.loc[80:, "topic"], frame.loc[89, "id"] = "", "@last"
    frame.to_csv("n.csv", index=False)
    pandas.DataFrame(
        {"source": frame.id[:-2].to_numpy(), "target": frame.id[2:].to_numpy()}
    ).to_csv("e.csv", index=False)
    return frame


def read(path):
    return pandas.read_csv(path, dtype={"id": str}, keep_default_na=False)


def test_predictions(nodes, cli):
    assert "[b]<b>" in cli(*CSV, "runs=2", "trainer.epochs=30", "hydra.run.dir=run")
    cli("predict", "run", "out=p.csv", "embeddings=e.npy")
    table = read("p.csv")
    assert list(table) == ["id", "predicted", "confidence", "p_=1+1", "p_[b]<b>", "label", "split"]
    assert table.id.tolist() == nodes.id.tolist()
    assert table.predicted.tolist() == ["'=1+1", "[b]<b>"] * 45
    assert set(table.label[80:]) == set(table.split[80:]) == {""}
    assert "mixed" in set(table.split)
    np.testing.assert_allclose(table["p_=1+1"] + table["p_[b]<b>"], 1, rtol=1e-5)
    assert np.load("e.npy").shape == (90, 64)

    for _ in range(2):  # Its own earlier output may be replaced.
        cli("predict", "run", "out=p.parquet", "embeddings=e.parquet")
    assert duckdb.sql("SELECT id, predicted, label FROM 'p.parquet'").fetchall()[-2:] == [
        ("088", "=1+1", None),
        ("@last", "[b]<b>", None),
    ]
    for seed in (0, 1):
        cli(*CSV, f"seed={seed}", "trainer.epochs=30", f"hydra.run.dir=alone{seed}")
        cli("predict", f"alone{seed}")
    alone = [read(f"alone{seed}/predictions.csv")["p_=1+1"] for seed in (0, 1)]
    np.testing.assert_allclose(table["p_=1+1"], sum(alone) / 2, atol=1e-6)


@pytest.mark.parametrize("extra", ["dataset.normalize=none", "dataset.normalize=standardize"])
def test_new_files_get_the_stored_encoding(extra, nodes, cli):
    cli(*CSV, extra, "trainer.epochs=30", "hydra.run.dir=run")
    cli("predict", "run", "out=old.csv")
    # One class alone, without labels: fitted again, x would be centred on zero.
    odd = nodes[1:-1:2]
    odd[["kind", "x", "id"]].to_csv("new.csv", index=False)
    cli("predict", "run", *NEW_GRAPH, "dataset.drop_dangling=true", "out=p.csv")
    old, new = read("old.csv").set_index("id"), read("p.csv").set_index("id")
    np.testing.assert_allclose(new.confidence[:-4], old.confidence[new.index[:-4]], atol=1e-5)

    odd[["id", "kind"]].to_csv("new.csv", index=False)
    with pytest.raises(GnnrunError, match="no column x"):
        cli("predict", "run", *NEW_GRAPH, "dataset.drop_dangling=true")


def test_new_files_keep_the_weighting(nodes, cli):
    edges = read("e.csv").astype(str).map(lambda id_: id_.zfill(3))
    edges.assign(weight=np.arange(len(edges)) + 1).to_csv("w.csv", index=False)
    cli(*CSV, "trainer.epochs=3", "hydra.run.dir=plain")
    cli("predict", "plain")
    cli("predict", "plain", "dataset.nodes=n.csv", "dataset.edges=w.csv")
    assert read("plain/predictions-n-w.csv").confidence.equals(
        read("plain/predictions.csv").confidence
    )
    cli(*CSV, "dataset.edges=w.csv", "trainer.epochs=3", "hydra.run.dir=weighted")
    with pytest.raises(GnnrunError, match="trained with edge weights"):
        cli("predict", "weighted", "dataset.nodes=n.csv", "dataset.edges=e.csv")
    with pytest.raises(FileNotFoundError, match=r"nope\.xlsx"):
        cli("predict", "plain", "new_nodes=nope.xlsx")


def test_codes_and_flags_keep_their_meaning_when_saved_again(nodes, cli):
    nodes = nodes.assign(zip=["02139", "10115", None] * 30, active=[True, True, False] * 30)
    nodes.to_csv("n.csv", index=False)
    cli(*CSV, "trainer.epochs=3", "hydra.run.dir=run")
    cli("predict", "run", "out=old.csv")
    again = nodes.astype({"zip": float, "active": float})
    again.to_csv("new.csv", index=False, sep=";", decimal=",")
    assert "shift" not in cli("predict", "run", *NEW_GRAPH, "out=p.csv")
    assert read("p.csv").confidence.equals(read("old.csv").confidence)


def test_changed_files_and_inputs_are_protected(nodes, cli):
    cli(*CSV, "trainer.epochs=1", "hydra.run.dir=run")
    with pytest.raises(GnnrunError, match="would replace a file"):
        cli("predict", "run", "out=n.csv")
    nodes.to_csv("n.csv", index=False)  # Saved again, unchanged.
    cli("predict", "run")
    nodes.assign(x=nodes.x[::-1].to_numpy()).to_csv("n.csv", index=False)
    with pytest.raises(GnnrunError, match="have changed"):
        cli("predict", "run")


@pytest.mark.parametrize(
    "overrides",
    [
        "model=unimp model.test_with_val_labels=true",
        "model=sage sampler=neighbor sampler.eval_edges=100",
        "model=mlp postprocess=correct_smooth",
        "model=pyg model._target_=torch_geometric.nn.GIN",
        "model=pyg model._target_=torch_geometric.nn.GAT model.heads=2 sampler=neighbor",
    ],
)
def test_predictions_give_the_stored_scores(overrides, cli):
    cli(*TINY, *overrides.split(), "hydra.run.dir=run")
    cli("predict", "run")
    table, (run,) = read("run/predictions.csv"), result_in("run")["runs"]
    for part in ("val", "test"):
        assert (table.predicted == table.label)[table.split == part].mean() == run[f"{part}_acc"]


def test_a_damaged_or_pickled_checkpoint_is_refused(cli):
    cli(*TINY, "hydra.run.dir=run")
    path = Path("run/seed-0/checkpoint.pt")
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    for spoil in (
        lambda: path.write_bytes(content),
        lambda: path.write_bytes(b""),
        lambda: torch.save({"code": Path()}, path),
    ):
        spoil()
        with pytest.raises(GnnrunError, match="is damaged, or holds more than tensors"):
            cli("predict", "run")


def test_the_commands_of_the_own_data_page(cli):
    page = (ROOT / "docs" / "your-data.md").read_text("utf-8").partition("\n## Files")[0]
    for name, content in re.findall(r"`(\S+\.csv)`:\n\n```csv\n(.*?)```", page, re.DOTALL):
        Path(name).write_text(content, "utf-8")
    commands = re.findall(r"^gnnrun (.*)", page.replace("\\\n", ""), re.MULTILINE)
    assert len(commands) >= 3
    for line in commands:
        cli(*shlex.split(line))
    table = read("predictions.csv")
    assert table.predicted[table.label == ""].tolist() == ["graphs", "biology"]
