"""Sweeps, Hydra's plugins, and papers' tables."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas
import pytest
from conftest import COMMAND
from helpers import TINY, configure, numbers, result_in

from gnnrun.compose.catalog import Catalog
from gnnrun.compose.composer import Composer
from gnnrun.errors import GnnrunError
from gnnrun.studies.paper_tables import plan_table

GRID = ("-m", *TINY[:3], "model=gcn,mlp", "runs=2")


def test_a_sweep_ends_in_one_table_whatever_its_order_and_workers(command, cli):
    output = command(*GRID, "dataset.seed=0,1", "workers=2", "hydra.sweep.dir=a")
    assert re.search(r"^gcn +\S+ ± \S+ +\S+ ± \S+\nmlp", output, re.MULTILINE)
    assert "demo (generated), dataset.seed=1" in output
    assert all(
        Path("a", name).stat().st_size
        for name in ("report.html", "table.md", "table.csv", "table.tex")
    )
    cli("-m", *TINY, "model=mlp,gcn", "runs=2", "dataset.seed=1", "hydra.sweep.dir=b")
    assert numbers("a/1") == numbers("b/1") and numbers("a/3") == numbers("b/0")
    # The command that the table gives for a row reproduces it.
    cli(*shlex.split(pandas.read_csv("a/table.csv").command[0])[1:], "workers=1", "hydra.run.dir=c")
    assert numbers("c") == numbers("a/0")


def test_failed_jobs_are_marked_and_the_rest_finish(cli):
    output = cli("-m", *TINY, "optimizer.lr=1e30,0.01,0.001,-1", "hydra.sweep.dir=s", status=1)
    assert output.index("diverged") < output.index("Ranked by validation")
    table = pandas.read_csv("s/table.csv")
    assert table.status.tolist() == ["failed", "ok", "ok", "failed"]
    assert table.val_mean.idxmax() == table["rank"].idxmin()
    assert "Best on demo (generated): gnnrun" in output


@pytest.mark.parametrize("launcher", ["hydra/launcher=joblib", "cluster=local"])
def test_launchers_give_the_same_numbers_and_the_table(launcher, command, cli):
    output = command(
        *GRID, "optimizer.lr=0.01", "model.hidden=8", launcher, "hydra.sweep.dir=launched"
    )
    assert "Test accuracy" in output
    cli(*GRID, "model.hidden=8", "workers=1", "hydra.sweep.dir=here")
    assert numbers("launched") == numbers("here")


def test_plugins_find_files_from_the_working_folder(cli):
    np.savez("g.npz", edges=[[0, 1]], node_labels=np.arange(20) % 2, node_features=np.eye(20))
    words = "dataset=npz", "dataset.path=g.npz", "trainer.epochs=2", "hydra.sweep.dir=s"
    cli("-m", *words, "search=optuna", "hydra.sweeper.n_trials=2")
    assert result_in("s/1")["config"]["dataset"]["path"] == str(Path("g.npz").absolute())


def test_a_search_maximises_validation_survives_divergence_and_resumes(command):
    words = (
        "-m",
        *TINY,
        "hydra/sweeper=optuna",
        "hydra.sweeper.n_trials=6",
        "optimizer.lr=choice(0.02,1e30)",
    )
    output = command(*words, "model.dropout=interval(0,0.9)", "hydra.sweep.dir=s")
    table = pandas.read_csv("s/table.csv")
    assert len(table) == 6 and set(table.status) == {"ok", "failed"}
    assert f": {table.command[table.val_mean.idxmax()]}\n" in output
    assert (
        f"best_value: {table.val_mean.max():.2}"[:15]
        in Path("s/optimization_results.yaml").read_text()
    )
    before = numbers("s")
    for trial in ("4", "5"):
        shutil.rmtree(Path("s", trial))
    command("resume", "s", "workers=1")
    assert numbers("s") == before


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("model=gcn,mlp", "tunes one model"),
        ("model=gcn,mlp optimizer.lr=interval(0.001,0.1)", "tunes one model"),
        ("model=pyg model._target_=a.Net,b.Net", "tunes one model"),
        ("experiment=kipf2017/gcn,kipf2017/mlp", "tunes one model"),
        ("-cd own experiment=both", "tunes one model"),
        ("dataset.seed=0,1 optimizer.lr=interval(0.001,0.1)", "easiest dataset"),
        ("split=ratio split.train=interval(0.1,0.5)", "easiest dataset"),
        ("model.hidden=8,16", "only 2 settings, which 5 trials"),
        ("optimizer=adam,adamw model.layers=range(1,2)", "only 4 settings, which 5 trials"),
    ],
)
def test_a_search_that_would_not_tune_is_refused(words, message, cli):
    Path("own/experiment").mkdir(parents=True)
    Path("own/experiment/both.yaml").write_text(
        "# @package _global_\nhydra: {sweeper: {params: {model: 'gcn,mlp'}}}"
    )
    with pytest.raises(GnnrunError, match=message):
        cli("-m", *TINY, "search=optuna", "hydra.sweeper.n_trials=5", *words.split())
    assert not Path("outputs").exists()


def test_a_search_may_choose_from_lists_that_outnumber_its_trials(cli):
    words = ("search=optuna", "hydra.sweeper.n_trials=2", "model.hidden=4,8", "model.layers=1,2")
    cli("-m", *TINY, *words, "hydra.sweep.dir=s")
    assert result_in("s/1")["config"]["model"]["hidden"] in (4, 8)


def test_a_large_sweep_speaks_before_it_plans_its_first_job():
    """Planning imports the model's class, which here ends the process."""
    Path("ending.py").write_text("import os\nos._exit(7)\n")
    words = ("-m", "model=pyg", "model._target_=ending.Net", "model.hidden=range(1,5001)")
    done = subprocess.run([*COMMAND, *words], capture_output=True, text=True, timeout=600)
    assert (done.returncode, done.stderr) == (7, "Planning 5,000 jobs: 0 done\n")


def test_every_step_before_training_shows_progress(cli, monkeypatch):
    monkeypatch.setattr("gnnrun.report.progress.MANY_JOBS", 2)
    monkeypatch.setattr("gnnrun.report.progress.LINE_SECONDS", 0)
    output = cli("-m", *TINY, "seed=0,1", "hydra.sweep.dir=s") + cli("resume", "s")
    for activity in ("Planning", "Recording", "Checking", "Preparing"):
        assert f"{activity} 2 jobs: 1 done" in output


@pytest.mark.parametrize("model", sorted(set(Catalog().options("space")) - {"default"}))
def test_each_models_search_space(model, cli, monkeypatch):
    monkeypatch.setattr("gnnrun.report.page.write_page", lambda *_: Path("report.html"))
    words = [word for word in TINY if model != "label_prop" or "trainer" not in word]
    cli(
        "-m",
        *words,
        f"model={model}",
        "search=optuna",
        "hydra.sweeper.n_trials=2",
        "hydra.sweep.dir=s",
    )
    first, second = result_in("s/0"), result_in("s/1")
    assert first["runs"] and second["runs"] and first["config"] != second["config"]


@pytest.mark.parametrize("recipe", Catalog().options("experiment"))
def test_every_recipe_trains(recipe, real, cli):
    config, words = configure(f"experiment={recipe}"), [f"experiment={recipe}", "hydra.run.dir=run"]
    real("Planetoid")
    if config.dataset.name == "ogbn-arxiv":  # A small graph of its shape.
        words += [
            "dataset=demo",
            "dataset.nodes=1500",
            "dataset.features=128",
            "dataset.classes=40",
            "dataset.dense=true",
        ]
    elif config.dataset.name == "linqs":
        words.append(f"dataset.path={real('own') / 'linqs_cora'}")
    cli(*words, *["trainer.epochs=3"] * config.model.trains)
    (run,) = result_in("run")["runs"]
    assert run["epochs"] == 3 * config.model.trains and np.isfinite(run["test_loss"])
    published = {
        "mlp": 110_120,
        "gcn": 110_120,
        "sage": 218_664,
        "unimp": 473_489,
        "label_prop": 0,
        "linear_cs": 5160,
    }
    if recipe.startswith("ogb-arxiv/"):
        assert run["parameters"] == published[recipe.partition("/")[2]]


@pytest.mark.parametrize("name", Catalog().options("table"))
def test_every_cell_of_every_table_is_valid(name):
    assert {job.invalid for job in plan_table(Composer(Catalog()), name, []).values()} == {None}


def test_a_model_picks_rows_of_a_table():
    jobs = plan_table(Composer(Catalog()), "kipf2017", ["model=mlp", "dataset=cora"])
    assert [(job.cell.row, job.cell.changes) for job in jobs.values()] == [("MLP", [])]


def test_reproduce_matches_sgc_and_shows_missing_data_as_not_run(real, cli):
    shutil.copytree(real("Planetoid") / "Cora", "data/Planetoid/Cora")
    Path("data/Planetoid/PubMed").touch()  # So that nothing can be downloaded.
    output = cli(
        "reproduce",
        "wu2019",
        "runs=3",
        "dataset=cora,pubmed",
        "workers=1",
        "data_dir=data",
        "hydra.sweep.dir=t",
    )
    assert re.search(r"SGC +cora +8\d\.\d ± 0\.\d +3 +81\.0 ± 0\.0 +[-+]0\.\d\d +match", output)
    assert re.search(r"SGC +pubmed .* not run", output)
    Path("data/Planetoid/PubMed").unlink()
    shutil.copytree(real("Planetoid") / "PubMed", "data/Planetoid/PubMed")
    assert re.search(r"SGC +pubmed .* match", cli("resume", "t"))


def test_gcn_on_cora_reaches_its_accuracy(real, command):
    real("Planetoid")
    command("model=gcn", "dataset=cora", "runs=10", "hydra.run.dir=run")
    assert result_in("run")["summary"]["test_acc"]["mean"] > 0.81
