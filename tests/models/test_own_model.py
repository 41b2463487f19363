"""Models of the user's own, PyG's datasets, and the Python interface."""

import shutil
import subprocess
import sys
from pathlib import Path

import pandas
import pytest
import torch
from helpers import TINY, numbers, result_in
from torch_geometric.datasets import KarateClub

import gnnrun
from gnnrun import GnnrunError

OWN_MODEL = """
import pathlib
import torch
from torch_geometric.nn import GraphConv

pathlib.Path("imported").touch()
GAIN = 1

def activate(h):
    return GAIN * h.relu()

class Net(torch.nn.Module):
    def __init__(self, in_channels, out_channels, width=8):
        super().__init__()
        self.first, self.second = GraphConv(in_channels, width), GraphConv(width, out_channels)

    def forward(self, x, edge_index):
        print("a model may print")
        return self.second(activate(self.first(x, edge_index)), edge_index)
"""
OWN = (*TINY, "model=pyg", "model._target_=mine.Net")


@pytest.fixture(autouse=True)
def own_model(sandbox):
    Path("mine.py").write_text(OWN_MODEL)
    yield
    sys.modules.pop("mine", None)


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("activate(self.first(x, edge_index))", "self.first(x, edge_index)", True),
        ("h.relu()", "h.tanh()", True),
        ("GAIN = 1", "GAIN = 2", True),
        ("import GraphConv", "import SAGEConv as GraphConv", True),
        ("import GraphConv", "import GCNConv, GraphConv", True),
        ("GAIN = 1", "GAIN = 1\nactivate_twice = lambda h: h", True),
        ("GAIN = 1", "GAIN = (\n  1\n)  # A comment.", False),
        ("def activate(h):", 'def activate(h):\n    """A docstring."""', False),
    ],
)
def test_a_run_is_not_used_with_an_edited_model(old, new, matters, cli):
    cli(*OWN, "runs=2", "hydra.run.dir=run")
    shutil.rmtree("run/seed-1")
    Path("mine.py").write_text(OWN_MODEL.replace(old, new))
    resumed = cli("resume", "run", "--trust-code", status=int(matters))
    assert ("has changed since this run began" in resumed) == matters
    if matters:
        with pytest.raises(GnnrunError, match="Restore it from"):
            cli("predict", "run", "--trust-code", "out=p.csv")
        shutil.copy("run/model-source.txt", "mine.py")
        cli("resume", "run", "--trust-code")
    assert "Predictions for 200" in cli("predict", "run", "--trust-code")


def test_faults_in_a_users_model_are_named(cli):
    Path("soft.py").write_text(OWN_MODEL.replace("), edge_index)\n", "), edge_index).softmax(1)\n"))
    assert "returned probabilities" in cli(*OWN, "model._target_=soft.Net", status=1)
    Path("bug.py").write_text(OWN_MODEL.replace("h.relu()", "h @ h"))
    output = cli(*OWN, "model._target_=bug.Net", status=1)
    assert "h @ h" in output and output.count('File "') == 2


def test_a_data_object_of_the_wrong_shape_is_refused():
    data = KarateClub()[0]
    data.edge_index = data.edge_index.T
    with pytest.raises(GnnrunError, match=r"shape \[156, 2\]\. Give integers"):
        gnnrun.run(data)


def test_a_depth_that_the_class_cannot_take_is_refused(cli):
    with pytest.raises(GnnrunError, match=r"model\.layers has no effect"):
        cli(*OWN, "model.layers=3")
    cli(*OWN, "model.layers=3", "sampler=neighbor", "sampler.fanouts=2")


def test_a_users_model_trains_in_workers_and_is_not_imported_unasked(command):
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
    assert pandas.read_csv("p.csv").label.tolist() == data.y.tolist()


def test_a_script_without_a_main_guard_can_use_workers():
    Path("script.py").write_text(
        f"import gnnrun\nprint(gnnrun.run(*{TINY[:3]}, runs=2, workers=2))"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=True)
    assert done.stdout.count("Result(gcn on demo, n=2") == 1
