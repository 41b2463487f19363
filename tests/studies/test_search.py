"""A search, from its first trial to resuming it."""

import shutil
from pathlib import Path

import pandas
import pytest
import yaml
from helpers import TINY, numbers


def test_a_search_maximises_validation_survives_divergence_and_resumes(cli):
    words = (
        "-m",
        *TINY,
        "hydra/sweeper=optuna",
        "hydra.sweeper.n_trials=6",
        "optimizer.lr=choice(1e30,0.02)",
    )
    output = cli(*words, "model.dropout=interval(0,0.9)", "hydra.sweep.dir=s")
    table = pandas.read_csv("s/table.csv")
    assert len(table) == 6 and set(table.status) == {"ok", "failed"}
    assert f": {table.command[table.val_mean.idxmax()]}\n" in output
    # The sweeper's own choice shows which score it was given, and which way it went.
    best = yaml.safe_load(Path("s/optimization_results.yaml").read_text())["best_value"]
    assert best == pytest.approx(table.val_mean.max(), abs=1e-9)
    assert best > table.val_mean.min() and abs(best - table.test_mean.max()) > 1e-6
    before = numbers("s")
    for trial in ("4", "5"):
        shutil.rmtree(Path("s", trial))
    cli("resume", "s", "trials=7")
    assert numbers("s").items() >= before.items() and len(pandas.read_csv("s/table.csv")) == 7
