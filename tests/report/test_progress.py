"""What a sweep says before its first job trains."""

import subprocess
from pathlib import Path

from conftest import COMMAND
from helpers import TINY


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


def test_a_finished_run_is_shown_by_its_metric(cli):
    assert "epochs, validation macro-F1" in cli(*TINY, "metric=f1")
