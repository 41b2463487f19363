"""The same command on the same folder trains only what is missing."""

import json
import shutil
import sys
from pathlib import Path

import pandas
import pytest
from helpers import TINY, numbers, result_in, save_graph

from gnnrun.errors import GnnrunError
from gnnrun.execution.runner import Runner

NET = """
import torch

class Net(torch.nn.Linear):
    def __init__(self, in_channels, out_channels):
        super().__init__(in_channels, out_channels)

    def forward(self, x, edge_index):
        return {}
"""


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr("gnnrun.report.page.write_page", lambda *_: Path("report.html"))
    yield
    sys.modules.pop("growing", None)


@pytest.fixture
def grow(cli):
    """Runs a command on the folder `s`, and gives its output and the seeds that it trained."""

    def run(*words, status=0):
        before = {path: path.read_bytes() for path in Path().glob("s/*/seed-*/run.json")}
        output = cli(*words, "hydra.sweep.dir=s", status=status)
        assert all(path.read_bytes() == content for path, content in before.items())
        added = set(Path().glob("s/*/seed-*/run.json")) - set(before)
        return output, sorted(f"{path.parts[1]}/{path.parts[2][5:]}" for path in added)

    return run


def table():
    return pandas.read_csv("s/table.csv")


def write_net(expression):
    Path("growing.py").write_text(NET.format(expression))
    shutil.rmtree("__pycache__", ignore_errors=True)
    sys.modules.pop("growing", None)


def test_more_models_datasets_and_seeds_give_the_numbers_of_one_sweep(grow, cli):
    grow("-m", *TINY, "model=mlp", "dataset.seed=0")
    larger = "-m", *TINY, "model=gcn,mlp", "dataset.seed=0,1", "runs=2"
    output, trained = grow(*larger)
    assert "already has 1 of these 8 runs" in output
    assert trained == ["0/1", "1/0", "1/1", "2/0", "2/1", "3/0", "3/1"]
    assert table().n.tolist() == [2] * 4 and "pooled" not in output
    cli(*larger, "hydra.sweep.dir=whole")
    for grown, whole in enumerate([2, 0, 1, 3]):
        assert numbers(f"s/{grown}") == numbers(f"whole/{whole}")
    assert grow(*larger, "trainer.checkpoint_seconds=9")[1] == []
    assert grow("-m", *TINY, "model=mlp")[1] == [] and len(table()) == 4
    assert grow("-m", *TINY, "model=mlp", "seed=1", "runs=2")[1] == ["4/2"]
    assert table().n.tolist() == [3, 2, 2, 2]


@pytest.mark.parametrize("goes_on_with", ["resume", "the command"])
def test_growth_that_is_cut_short_shows_and_is_finished(goes_on_with, grow, cli, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    grow("-m", *TINY, "model=mlp")
    larger = "-m", *TINY, "model=mlp,gcn", "runs=2"
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Runner, "run", interrupt)
        grow(*larger)
    cli("report", "s")
    assert table().status.tolist() == ["1 of 2 unfinished", "unfinished"]
    cli("resume", "s") if goes_on_with == "resume" else grow(*larger)
    assert table().n.tolist() == [2, 2] and not Path("s/2").exists()


def test_edited_code_is_trained_again_and_shown_apart(grow):
    words = "-m", *TINY, "model=pyg", "model._target_=growing.Net"
    write_net("1 / 0")
    grow(*words, status=1)
    write_net("super().forward(x)")
    assert grow(*words)[1] == ["1/0"]
    assert table().model.tolist() == ["Net"]  # The attempt that left nothing is gone.
    write_net("super().forward(x)  # A comment.")
    assert grow(*words, "runs=2")[1] == ["1/1"]
    write_net("super().forward(-x)")
    output, trained = grow(*words, "runs=3")
    assert trained == ["2/0", "2/1", "2/2"] and "the model's code changed after" in output
    assert table().n.tolist() == [2, 3] and table().model.is_unique
    shutil.rmtree("s/1")
    assert grow(*words, "runs=3")[1] == [] and table().model.tolist() == ["Net"]


def test_changed_data_is_another_column_and_missing_data_changes_nothing(grow):
    words = "-m", *save_graph(), "trainer.epochs=2", "workers=1"
    grow(*words)
    save_graph(edges=[[1, 2]])
    output, trained = grow(*words, "runs=2")
    assert trained == ["1/0", "1/1"] and "the data or its split changed" in output
    assert table().n.tolist() == [1, 2] and table().dataset.is_unique
    Path("g.npz").unlink()
    plan = Path("s/sweep.json").read_bytes()
    with pytest.raises(GnnrunError, match="nothing was added"):
        grow(*words, "runs=3")
    with pytest.raises(GnnrunError, match=r"optimizer\.lr"):
        grow(*words, "optimizer.lr=-1")
    assert Path("s/sweep.json").read_bytes() == plan


def test_seeds_from_another_version_are_pooled_with_a_note(grow):
    grow("-m", *TINY, "model=mlp")
    for path in (Path("s/0/job.json"), Path("s/0/result.json")):
        record = json.loads(path.read_text())
        record["versions"]["torch"] = "1.0"
        path.write_text(json.dumps(record))
    output, trained = grow("-m", *TINY, "model=mlp", "runs=2")
    assert trained == ["1/1"] and "different versions of torch" in output
    assert table().n.tolist() == [2]


def test_a_papers_table_grows(grow):
    rows = [
        {"name": name.upper(), "overrides": [*TINY, f"model={name}"], "published": {"demo": None}}
        for name in ("mlp", "gcn")
    ]
    Path("mine/table").mkdir(parents=True)
    Path("mine/table/t.yaml").write_text(json.dumps({"title": "T", "runs": 2, "rows": rows}))
    grow("-cd", "mine", "reproduce", "t", "model=gcn", "runs=1")
    output, trained = grow("-cd", "mine", "reproduce", "t")
    assert trained == ["0/1", "1/0", "1/1"] and "verdict" in output
    assert result_in("s/0")["cell"]["row"] == "GCN" and table().n.tolist() == [2, 2]


def test_a_launcher_gets_only_the_jobs_that_lack_seeds(grow):
    grow("-m", *TINY, "model=mlp")
    launcher = "cluster=joblib", "hydra.launcher.n_jobs=1"
    assert grow("-m", *TINY, "model=gcn,mlp", *launcher)[1] == ["1/0"]
    assert table().model.tolist() == ["mlp", "gcn"]
