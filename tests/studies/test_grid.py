"""Sweeps over lists of values."""

import re
import shlex
from pathlib import Path

import pandas
from helpers import TINY, numbers, save_graph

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


def test_a_refused_job_stays_in_the_column_of_its_data(cli):
    words = *save_graph(40), "sampler=saint", "trainer.epochs=1", "workers=1"
    cli("-m", "model=gcn,mlp", *words, "hydra.sweep.dir=sweep", status=1)
    assert pandas.read_csv("sweep/table.csv").dataset.tolist() == ["g", "g"]
