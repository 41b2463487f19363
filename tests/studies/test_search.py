"""A search, from its first trial to resuming it."""

import shutil
from pathlib import Path

import pandas
from helpers import TINY, numbers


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
