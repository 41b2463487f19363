"""Jobs that submitit runs. `cluster=local` uses the signals and files that Slurm's jobs do."""

import os
import signal
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import TimeoutExpired

import psutil
import pytest
from helpers import TINY, result_in
from processes import assert_gone, start, wait_for

from gnnrun.errors import GnnrunError
from gnnrun.execution import locks

pytestmark = pytest.mark.skipif(os.name != "posix", reason="submitit needs POSIX signals")
WAITING_MODEL = """
import os, pathlib, time
import torch

class Net(torch.nn.Linear):
    def __init__(self, in_channels, out_channels, job):
        super().__init__(in_channels, out_channels)
        pathlib.Path(f"job-{job}-{os.getpid()}").touch()
        while not pathlib.Path("go").exists():
            time.sleep(0.05)

    def forward(self, x, edge_index):
        return super().forward(x)
"""


@contextmanager
def waiting_sweep(*words):
    """Its jobs wait in their first seed until there is a file named `go`."""
    Path("waiting.py").write_text(WAITING_MODEL)
    model = ("model=pyg", "model._target_=waiting.Net")
    with start("-m", *TINY, *model, "cluster=local", "hydra.sweep.dir=s", *words) as sweep:
        try:
            yield sweep
        finally:
            Path("go").touch()
            sweep.kill()


def process_of(job):
    wait_for(lambda: any(Path().glob(f"job-{job}-*")))
    return psutil.Process(int(next(Path().glob(f"job-{job}-*")).name.rpartition("-")[2]))


def test_a_time_limit_stops_the_job_and_fails_no_seed(command):
    # Submitit takes a warning in the last ten minutes for the limit, and locally would requeue.
    limit = ("hydra.launcher.timeout_min=10", "+hydra.launcher.max_num_timeout=0")
    with waiting_sweep("model.job=0", "runs=2", *limit) as sweep:
        job = process_of(0)
        job.send_signal(signal.SIGUSR2)  # The scheduler's warning.
        Path("go").touch()
        output = sweep.communicate(timeout=300)[0]
    assert sweep.returncode == 1 and "time limit" in output and "gnnrun resume" in output
    assert "Failed" not in output and not any(Path("s").rglob("run.json"))
    command("resume", "s", "--trust-code")
    assert len(result_in("s/0")["runs"]) == 2


def test_a_sweep_outlasts_a_killed_job():
    with waiting_sweep("model.job=0,1") as sweep:
        first, second = process_of(0), process_of(1)
        first.kill()
        with suppress(TimeoutExpired):
            sweep.wait(25)  # Submitit looks for a dead job's result for 15 seconds.
        assert sweep.poll() is None and second.is_running()
        Path("go").touch()
        output = sweep.communicate(timeout=300)[0]
    assert sweep.returncode == 1 and "cancelled or killed" in output
    assert "1 of 2 jobs did not finish" in output and result_in("s/1")["runs"]


def test_a_job_that_outlives_its_command_keeps_resume_out(command):
    with waiting_sweep("model.job=0") as sweep:
        job = process_of(0)
        sweep.kill()
        for folder in ("s", "s/0"):
            assert "Another gnnrun is working" in command("resume", folder, status=1)
    assert_gone([job])
    assert result_in("s/0")["runs"]


def test_a_queued_job_does_not_start_while_resume_trains_its_sweep():
    Path("s/0").mkdir(parents=True)
    Path("s/sweep.json").touch()
    with (
        locks.resuming(Path("s"), takes_over=True),
        pytest.raises(GnnrunError, match="Another gnnrun"),
        locks.launched_job(Path("s/0")),
    ):
        pass


@pytest.mark.parametrize("words", ["seed=0,1", "search=optuna"])
def test_a_login_node_needs_no_gpu(words, command, tmp_path):
    Path("sbatch").write_text('#!/bin/sh\ncp "$1" submitted.sh\nexit 1\n')
    Path("srun").touch()
    for name in ("sbatch", "srun"):
        Path(name).chmod(0o755)
    path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    login_node = os.environ | {"PATH": path, "CUDA_VISIBLE_DEVICES": ""}
    output = command("-m", *TINY, words, "cluster=slurm", "device=cuda", status=1, env=login_node)
    assert "#SBATCH" in Path("submitted.sh").read_text() and "could not be launched" in output
