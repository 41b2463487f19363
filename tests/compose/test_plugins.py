"""Sweeps that run through Hydra's launchers and sweepers."""

from pathlib import Path

import numpy as np
import pytest
from helpers import TINY, numbers, result_in

GRID = ("-m", *TINY[:3], "model=gcn,mlp", "runs=2")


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
