"""`gnnrun auto` and `model=trees`. A clock that ticks when it is read stands in for time."""

import itertools
import json
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas
import pytest
from conftest import ROOT
from helpers import CSV, TINY, result_in

import gnnrun
from gnnrun.errors import GnnrunError
from gnnrun.studies.auto.weighing import weigh

N = 400
RUN = "hydra.run.dir=run"


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """Each epoch takes a second."""
    ticks = itertools.count()
    monkeypatch.setattr("gnnrun.machine.now", lambda: next(ticks))


def save(task="classification", spoil=False):
    """A node's label follows its neighbours' x, and not its own. y is noise."""
    rng = np.random.default_rng(0)
    nodes = pandas.DataFrame({"id": range(N), "x": rng.normal(size=N), "y": rng.normal(size=N)})
    nodes["split"] = rng.choice(["train", "train", "val", "test"], N)
    around = np.roll(nodes.x, 1) + np.roll(nodes.x, -1) + 0.3 * rng.normal(size=N)
    if spoil:
        around = np.where(nodes.split == "test", -around, around)
    labels = {
        "classification": np.digitize(around, [-0.6, 0.6]),
        "regression": around,
        "multilabel": [str(["a"] * int(v > 0) + ["b"] * int(v > -1)) for v in around],
    }
    nodes.assign(topic=labels[task]).to_csv("n.csv", index=False)
    pandas.DataFrame({"source": range(N), "target": np.roll(range(N), 1)}).to_csv("e.csv")
    return nodes


def plan_in(folder):
    return json.loads(Path(folder, "auto.json").read_text())


@pytest.mark.parametrize("task", ["classification", "regression", "multilabel"])
def test_from_files_to_predictions(task, cli):
    save(task)
    said = cli("auto", *CSV, "budget=300", RUN)
    result, plan = result_in("run"), plan_in("run")
    (run,), metric = result["runs"], result["metric"]
    assert run[f"test_{metric}"] > run["baseline"][metric] + 0.1 and run["test_margin"] > 0
    assert "The graph helps" in said and plan["spent"] < 1.1 * 300 + 10
    assert plan["importances"]["x"] > 2 * abs(plan["importances"]["y"])
    candidates = [result_in(f"run/{each['folder']}")["runs"][0] for each in plan["candidates"]]
    assert {each["split"] for each in candidates} == {run["split"]}
    assert all(each["test_loss"] is None for each in candidates)
    assert "Candidates by validation" in Path("run/report.html").read_text("utf-8")

    Path("new.csv").write_text("id,x,y\n1000,0.5,0.1\n")
    Path("run").rename("moved")
    cli("predict", "moved", "new_nodes=new.csv", "out=p.csv")
    tested = pandas.read_csv("p.csv").query("split == 'test'")
    if task == "classification":
        assert (tested.predicted == tested.label).mean() == run["test_acc"]
    if task == "regression":
        assert abs(tested.predicted - tested.label).mean() == pytest.approx(run["test_mae"], 1e-4)


def test_test_labels_change_no_choice(cli):
    for name in ("plain", "spoilt"):
        save(spoil=name == "spoilt")
        cli("auto", *CSV, "budget=200", f"hydra.run.dir={name}")
    first, second = (
        [(each["words"], each["score"], each["weight"]) for each in plan_in(name)["candidates"]]
        for name in ("plain", "spoilt")
    )
    assert first == second and len(first) > 3
    assert (
        result_in("spoilt")["runs"][0]["test_acc"] < 0.5 < result_in("plain")["runs"][0]["test_acc"]
    )


def test_an_interrupted_run_keeps_its_candidates_and_goes_on(cli, monkeypatch):
    save()
    ticks = itertools.count()

    def interrupting():
        if (now := next(ticks)) == 90:
            raise KeyboardInterrupt
        return now

    monkeypatch.setattr("gnnrun.machine.now", interrupting)
    with pytest.raises(KeyboardInterrupt):
        cli("auto", *CSV, "budget=200", "seed=3", RUN)
    kept = plan_in("run")["candidates"]
    assert kept and not Path("run/result.json").exists()
    with pytest.raises(GnnrunError, match="only candidates"):
        cli("predict", "run")
    cli("resume", "run")
    finished = len(plan_in("run")["candidates"])
    said = cli("resume", "run", "budget=60")
    candidates = plan_in("run")["candidates"]
    assert len(kept) < finished < len(candidates)
    assert [each["score"] for each in candidates[: len(kept)]] == [each["score"] for each in kept]

    command = said.partition("best single model: gnnrun ")[2].splitlines()[0]
    cli(*shlex.split(command), "workers=1", "hydra.run.dir=single")
    assert result_in("single")["runs"][0]["split"] == result_in("run")["runs"][0]["split"]


def test_python_and_a_missing_lightgbm(monkeypatch):
    save()
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    nodes, edges = pandas.read_csv("n.csv"), pandas.read_csv("e.csv")[["source", "target"]]
    result = gnnrun.auto(nodes=nodes, edges=edges, label="topic", budget=100, workers=1, quiet=True)
    assert "needs LightGBM" in plan_in(result.folder)["notes"][0]
    assert result.predict(quiet=True).id.tolist() == nodes.id.tolist()


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("model=gat", "takes no model"),
        ("budget=soon", "such as 10m"),
        ("budget=1", "Go on with about"),
    ],
)
def test_what_auto_refuses(word, message, cli):
    with pytest.raises(GnnrunError, match=message):
        cli("auto", "dataset.nodes=200", "workers=1", word)


def test_a_typo_in_a_portfolio_is_refused_before_anything_is_written(cli):
    shipped = (ROOT / "configs/auto/portfolio.yaml").read_text()
    Path("own/auto").mkdir(parents=True)
    # The typo comes last, so all that we ship is checked on the way to it.
    Path("own/auto/portfolio.yaml").write_text(shipped + "    model.leafs: [3]\n")
    with pytest.raises(GnnrunError, match=r"portfolio.yaml.*model.leafs"):
        cli("auto", "--config-dir", "own", "dataset.nodes=200", RUN)
    assert not Path("run").exists()


def test_networks_that_do_not_fit_in_memory_are_sampled(cli, monkeypatch):
    save()
    monkeypatch.setattr("gnnrun.studies.auto.candidates.free_memory", lambda: 0)
    cli("auto", *CSV, "budget=100", RUN)
    networks = [each for each in plan_in("run")["candidates"] if "model=sage" in each["words"]]
    assert networks and all("sampler=neighbor" in each["words"] for each in networks)
    assert result_in("run")["runs"][0]["test_acc"] > 0.5


def test_a_useless_candidate_gets_no_weight():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(300, 1))
    good = [truth + 0.3 * rng.normal(size=truth.shape) for _ in range(3)]
    weights = weigh([*good, 3 * rng.normal(size=truth.shape)], truth)
    assert weights[-1] == 0 and weights[:3] == pytest.approx(1 / 3, abs=0.12)


def test_trees_do_not_read_a_nodes_own_label(cli):
    """With random labels, a label feature that led back to its own node would fit the training
    nodes perfectly."""
    nodes = save().assign(topic=np.random.default_rng(1).integers(2, size=N), split="train")
    nodes.loc[300:, "split"] = ["val", "test"] * 50
    nodes.assign(x=0, y=nodes.id % 2).to_csv("n.csv", index=False)
    cli(*CSV, "model=trees", "model.patience=1000", "model.rounds=30", "calibrate=false", RUN)
    cli("predict", "run", "out=p.csv")
    trained = pandas.read_csv("p.csv").query("split == 'train'")
    assert (trained.predicted == trained.label).mean() < 0.8
    assert "tree_sizes" in Path("run/seed-0/trees.json").read_text()


def test_predict_takes_a_sweeps_winner(cli):
    cli("-m", *TINY, "model=mlp,trees,gcn", "hydra.sweep.dir=sweep")
    best = np.argmax([result_in(f"sweep/{job}")["summary"]["val_acc"]["mean"] for job in range(3)])
    assert f"on validation is {Path('sweep', str(best))}" in cli("predict", "sweep")
    cli("-m", *TINY, "dataset.seed=0,1", "hydra.sweep.dir=two")
    with pytest.raises(GnnrunError, match="several datasets"):
        cli("predict", "two")
