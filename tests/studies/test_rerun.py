"""`gnnrun rerun`, on folders that have lost the project that made them."""

import itertools
import json
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas
import pytest
from conftest import ROOT
from helpers import CSV, TINY, numbers, result_in
from msgspec.structs import replace

import gnnrun
from gnnrun import GnnrunError
from gnnrun.results.agreement import Pair
from gnnrun.results.folders import read_result
from gnnrun.results.statistics import summarise

NET = """
import pathlib
import torch
from .parts import GAIN

pathlib.Path("imported").touch()

class Net(torch.nn.Linear):
    def __init__(self, in_channels, out_channels):
        super().__init__(in_channels, out_channels)

    def forward(self, x, edge_index):
        return GAIN * super().forward(x)
"""
PROJECT = {
    "lab/__init__.py": "from lab.net import Net",
    "lab/net.py": NET,
    "lab/parts.py": "GAIN = 1",
    "model/ours.yaml": "defaults: [pyg, _self_]\n_target_: lab.Net",
    "secrets.yaml": "token: 1",
}


def forget_modules():
    for name in [name for name in sys.modules if name.partition(".")[0] == "lab"]:
        del sys.modules[name]


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr("gnnrun.report.figures.draw", lambda *_: [])
    yield
    forget_modules()


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def frames(count=80):
    rng = np.random.default_rng(0)
    nodes = pandas.DataFrame({"id": range(count), "x": rng.normal(size=count)})
    nodes["topic"] = np.where(nodes.x + rng.normal(size=count) > 0, "a", "b")
    return nodes, pandas.DataFrame({"source": range(count), "target": np.roll(range(count), 1)})


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_sweep_with_two_versions_of_a_model_is_rerun_elsewhere(cli, tmp_path, monkeypatch):
    Path("author").mkdir()
    monkeypatch.chdir("author")
    write(PROJECT)
    for name, frame in zip(("n.csv", "e.csv"), frames(), strict=True):
        frame.to_csv(name, index=False)
    sweep = "-m", "-cd", ".", *CSV, "model=gcn,ours", "trainer.epochs=3", "hydra.sweep.dir=sweep"
    cli(*sweep, f"cache_dir={tmp_path}/author/cache")
    write({"lab/parts.py": "GAIN = 2.5"})
    forget_modules()
    cli(*sweep)
    forget_modules()

    monkeypatch.chdir(tmp_path)
    Path("reviewer/data").mkdir(parents=True)
    for name, place in (
        ("sweep", "reviewer"),
        ("n.csv", "reviewer/data"),
        ("e.csv", "reviewer/data"),
    ):
        shutil.move(f"author/{name}", place)
    shutil.rmtree("author")
    monkeypatch.chdir("reviewer")
    write({"lab/__init__.py": "raise RuntimeError('The stored modules come first.')"})
    before = contents("sweep")
    assert not any(path.name == "secrets.yaml" for path in before)
    assert Path("sweep/1/own-configs/model/ours.yaml").read_text() == PROJECT["model/ours.yaml"]
    for name in ("report.html", "table.csv", "table.md", "table.tex"):
        assert "author" not in Path("sweep", name).read_text()

    with pytest.raises(GnnrunError, match="--trust-code"):
        cli("rerun", "sweep", "data_dir=data")
    with pytest.raises(GnnrunError, match=r"not on this machine\. Give it as dataset\.nodes=FILE"):
        cli("rerun", "sweep", "--trust-code")
    assert not Path("imported").exists() and not Path("sweep-rerun").exists()
    output = cli("rerun", "sweep", "--trust-code", "data_dir=data", "workers=1")
    assert "they are identical" in output and output.count("ours (code ") >= 2
    assert numbers("sweep-rerun") == numbers("sweep")
    assert Path("sweep-rerun/table.md").read_text() == Path("sweep/table.md").read_text()

    shutil.rmtree("lab")
    assert "Predictions for 80" in cli("predict", "sweep-rerun/2", "--trust-code")
    commands = pandas.read_csv("sweep/table.csv").command.tolist()
    assert commands[:2] == ["gnnrun rerun 0", "gnnrun rerun 1 --trust-code"]
    monkeypatch.chdir("sweep")
    files = "dataset.nodes=../data/n.csv", "dataset.edges=../data/e.csv"
    assert "they are identical" in cli(*shlex.split(commands[1])[1:], *files)
    monkeypatch.chdir("..")
    assert numbers("sweep-1-rerun") == numbers("sweep/1") and not Path("../author").exists()
    Path("sweep/imported").unlink()
    assert contents("sweep") == before


def test_a_rerun_writes_over_nothing_and_says_what_differs(cli):
    cli(*TINY, "hydra.run.dir=run")
    for out in ("run", "run/again"):
        with pytest.raises(GnnrunError, match="leaves as it is"):
            cli("rerun", "run", f"out={out}")
    assert "run-rerun\n" in cli("rerun", "run")
    with pytest.raises(GnnrunError, match="already holds results"):
        cli("rerun", "run", "out=run-rerun")
    record = result_in("run")
    record["versions"]["torch"] = "1.0"
    record["summary"]["test_acc"]["mean"] += 0.02
    Path("run/result.json").write_text(json.dumps(record))
    assert "torch from 1.0 to" in cli("rerun", "run", status=1)
    assert "| differs |" in Path("run-rerun-2/agreement.md").read_text()


@pytest.mark.parametrize(
    ("metric", "shifts", "verdict"),
    [
        ("acc", [0, 0], "identical"),
        ("acc", [0.004], "agrees"),
        ("mae", [0.004], "differs"),  # More than 0.5% of it.
        ("acc", [0.1, -0.05], "differs"),
        ("acc", [0.1, -0.1, 0.1, -0.1, 0.05], "agrees"),
        ("acc", [0.02] * 5, "differs"),
    ],
)
def test_the_verdict(metric, shifts, verdict):
    stored = read_result(ROOT / "tests" / "stored" / "format-1")

    def scoring(values):
        seeds = list(range(len(values)))
        runs = [replace(stored.runs[0], seed=s, **{f"test_{metric}": values[s]}) for s in seeds]
        summary = summarise(runs, stored.data.classes)[0]
        return replace(stored, metric=metric, seeds=seeds, runs=runs, summary=summary)

    pair = Pair(scoring([0.5] * len(shifts)), scoring([0.5 + shift for shift in shifts]))
    assert pair.verdict == verdict


def test_other_data_fails_the_rerun(cli):
    nodes, edges = frames()
    gnnrun.run("trainer.epochs=2", "hydra.run.dir=run", nodes=nodes, edges=edges, label="topic")
    Path("run").rename("moved")
    assert "they are identical" in cli("rerun", "moved")
    assert Path("moved-rerun/given-nodes.parquet").exists()
    edges[1:].to_csv("e.csv", index=False)
    output = cli("rerun", "moved", "dataset.edges=e.csv", status=1)
    assert "have changed since this run began" in output and "could not be trained again" in output


def test_a_folder_cannot_smuggle_in_code(cli, monkeypatch):
    cli(*TINY, "model=pyg", "model._target_=torch_geometric.nn.GCN", "hydra.run.dir=run")
    write({"run/own-code/torch_geometric.py": "raise RuntimeError"})
    monkeypatch.chdir("run")
    assert "they are identical" in cli("rerun", ".")
    assert not any("run" in Path(folder).parts for folder in sys.path)


def test_a_local_dataset_class_is_stored_too(cli):
    write(
        {"lab.py": "from torch_geometric.datasets import KarateClub\nclass Club(KarateClub): ..."}
    )
    cli("dataset=pyg", "dataset._target_=lab.Club", "trainer.epochs=2", "hydra.run.dir=run")
    Path("lab.py").unlink()
    forget_modules()
    assert "they are identical" in cli("rerun", "run", "--trust-code")


def test_the_members_of_auto_stop_where_the_clock_stopped_them(cli, monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr("gnnrun.machine.now", lambda: next(ticks))
    nodes, edges = frames(200)
    gnnrun.auto("hydra.run.dir=run", nodes=nodes, edges=edges, label="topic", budget=60, workers=1)
    Path("run").rename("moved")
    assert "they are identical" in cli("rerun", "moved", "workers=1")
    again = numbers("moved-rerun")
    assert len(again) > 1 and again["result.json"] == numbers("moved")["result.json"]
    shutil.rmtree("moved")
    assert "Predictions for 200" in cli("predict", "moved-rerun")


def test_a_run_of_format_1_is_rerun_with_its_splits_and_scales(cli):
    shutil.copytree(ROOT / "tests" / "stored" / "format-1-awkward", "old")
    assert "The numbers agree" in cli("rerun", "old", "workers=1")
    splits = [[run["split"] for run in result_in(each)["runs"]] for each in ("old", "old-rerun")]
    assert splits[0] == splits[1]
