"""Predictions, models of the user's own, and the Python interface."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas
import pytest
import torch
from conftest import ROOT
from helpers import TINY, numbers, result_in
from torch_geometric.datasets import KarateClub

import gnnrun
from gnnrun import GnnrunError

CSV = (
    "dataset=csv",
    "dataset.nodes=n.csv",
    "dataset.edges=e.csv",
    "dataset.label=topic",
    "workers=1",
)
OWN_MODEL = """
import pathlib
import torch
from torch_geometric.nn import GraphConv

pathlib.Path("imported").touch()

class Net(torch.nn.Module):
    def __init__(self, in_channels, out_channels, width=8):
        super().__init__()
        self.first, self.second = GraphConv(in_channels, width), GraphConv(width, out_channels)

    def forward(self, x, edge_index):
        print("a model may print")
        return self.second(self.first(x, edge_index).relu(), edge_index)
"""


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
    assert table.id.tolist() == [*nodes.id[:-1], "'@last"]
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
    cli("predict", "run", "dataset.nodes=new.csv", "dataset.drop_dangling=true", "out=p.csv")
    old, new = read("old.csv").set_index("id"), read("p.csv").set_index("id")
    np.testing.assert_allclose(new.confidence[:-4], old.confidence[new.index[:-4]], atol=1e-5)

    odd[["id", "kind"]].to_csv("new.csv", index=False)
    with pytest.raises(GnnrunError, match="no column x"):
        cli("predict", "run", "dataset.nodes=new.csv", "dataset.drop_dangling=true")


def test_new_files_keep_the_weighting_and_unfamiliar_columns_are_reported(nodes, cli):
    edges = read("e.csv").astype(str).map(lambda id_: id_.zfill(3))
    edges.assign(weight=np.arange(len(edges)) + 1).to_csv("w.csv", index=False)
    cli(*CSV, "trainer.epochs=3", "hydra.run.dir=plain")
    cli("predict", "plain")
    cli("predict", "plain", "dataset.edges=w.csv")
    assert read("plain/predictions-w.csv").confidence.equals(
        read("plain/predictions.csv").confidence
    )
    cli(*CSV, "dataset.edges=w.csv", "trainer.epochs=3", "hydra.run.dir=weighted")
    with pytest.raises(GnnrunError, match="trained with edge weights"):
        cli("predict", "weighted", "dataset.edges=e.csv")

    nodes.assign(x=nodes.x * 100, kind="new").to_csv("new.csv", index=False)
    output = cli("predict", "plain", "dataset.nodes=new.csv")
    assert "x: 90 of 90 values are far outside" in output and "kind: 90 of 90" in output
    with pytest.raises(GnnrunError, match="holds something else"):
        cli("predict", "plain", "out=new.csv")
    with pytest.raises(FileNotFoundError, match=r"nope\.xlsx"):
        cli("predict", "plain", "dataset.nodes=nope.xlsx")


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


def test_a_users_model_trains_in_workers_and_is_not_imported_unasked(command):
    Path("mine.py").write_text(OWN_MODEL)
    own = "model=pyg", "model._target_=mine.Net", "model.width=4"
    command("-m", *TINY[:3], *own, "sampler=full,neighbor", "workers=2", "hydra.sweep.dir=sweep")
    assert result_in("sweep/1")["runs"][0]["parameters"] == 2 * 120 * 4 + 4 + 2 * 4 * 6 + 6
    Path("imported").unlink()
    command("report", "sweep")
    assert "--trust-code" in command("predict", "sweep/0", status=1)
    assert "--trust-code" in command("resume", "sweep", status=1)
    assert not Path("imported").exists()
    command("predict", "sweep/0", "--trust-code")
    assert Path("imported").exists()


def test_a_pyg_dataset(cli):
    cli("dataset=pyg", "dataset._target_=torch_geometric.datasets.KarateClub", "hydra.run.dir=run")
    result = result_in("run")
    assert (result["dataset"], result["data"]["nodes"], result["data"]["edges"]) == (
        "KarateClub",
        34,
        156,
    )


def test_the_python_interface_repeats_and_leaves_torch_alone(cli):
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    first = gnnrun.run(*TINY, "model=gat", runs=2)
    second = gnnrun.run(list(TINY), {"model": "gat", "runs": 2}, quiet=True)
    cli(*TINY, "model=gat", "runs=2", "hydra.run.dir=run")
    assert isinstance(first, gnnrun.Result) and first.summary["test_acc"].n == 2
    assert first.folder != second.folder
    assert numbers(first.folder) == numbers(second.folder) == numbers("run")
    assert torch.equal(state, torch.get_rng_state()) and threads == torch.get_num_threads()
    with pytest.raises(GnnrunError, match="diverged"):
        gnnrun.run(*TINY, "optimizer.lr=1e30")


def test_a_data_object(cli):
    data = KarateClub()[0]
    data.val_mask, data.test_mask = (~data.train_mask & (torch.arange(34) % 2 == r) for r in (0, 1))
    result = gnnrun.run("trainer.epochs=30", data=data)
    assert result.runs[0].split_sizes == (4, int(data.val_mask.sum()), int(data.test_mask.sum()))
    data.x = data.x.to_sparse()
    assert gnnrun.run(data, "trainer.epochs=30").summary == result.summary
    cli("predict", result.folder, "out=p.csv")
    assert read("p.csv").label.tolist() == data.y.tolist()


def test_a_script_without_a_main_guard_can_use_workers():
    Path("script.py").write_text(
        f"import gnnrun\nprint(gnnrun.run(*{TINY[:3]}, runs=2, workers=2))"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=True)
    assert done.stdout.count("Result(gcn on demo, n=2") == 1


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
