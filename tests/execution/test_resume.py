"""Stopping a command, by a signal or a kill, and finishing it later."""

import os
import random
import shutil
import signal
import time
from pathlib import Path

import psutil
import pytest
from helpers import TINY, numbers, result_in, save_graph
from processes import ENDLESS, assert_gone, posix_only, start, wait_for

KILLS = int(os.environ.get("GNNRUN_KILLS", 3))
SWEEP = (
    "-m",
    *TINY[:2],
    "model=gcn,sage",
    "runs=2",
    "trainer.epochs=150",
    "trainer.checkpoint_seconds=0.05",
)
SWEEP += ("scheduler=plateau", "model.norm=batch", "workers=2")


def test_kill_9_at_random_moments_then_resume(command, cli):
    started = time.monotonic()
    command(*SWEEP, "hydra.sweep.dir=whole", "cache_dir=cache")
    duration, expected = time.monotonic() - started, numbers("whole")
    for moment in range(KILLS):  # One in each equal stretch: loading, training, writing.
        words = (*SWEEP, f"hydra.sweep.dir=cut{moment}", f"cache_dir=cache{moment}")
        with start(*words) as process:
            time.sleep(duration * (moment + random.Random(moment).random()) / KILLS)
            workers = psutil.Process(process.pid).children()
            process.kill()
        assert_gone(workers)
        finished = {path: path.read_bytes() for path in Path(f"cut{moment}").rglob("run.json")}
        has_begun = Path(f"cut{moment}/sweep.json").exists()
        cli(*(("resume", f"cut{moment}") if has_begun else words), "workers=1")
        assert numbers(f"cut{moment}") == expected
        assert all(path.read_bytes() == content for path, content in finished.items())


@posix_only
@pytest.mark.parametrize(
    ("number", "runs"), [(signal.SIGINT, 2), (signal.SIGTERM, 2), (signal.SIGTERM, 1)]
)
def test_a_signal_stops_everything_and_prints_the_resume_command(number, runs, command):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits "ignore".
    with start(*ENDLESS, f"runs={runs}", "workers=2") as process:
        wait_for(Path("run/seed-0/unfinished.pt").exists)
        assert "Another gnnrun is working" in command("resume", "run", status=1)
        workers = psutil.Process(process.pid).children()
        process.send_signal(number)
        output = process.communicate(timeout=60)[0]
    assert (
        process.returncode == 128 + number
        and "gnnrun resume run" in output
        and "Traceback" not in output
    )
    assert len(workers) == (2 if runs > 1 else 0) and not any(
        worker.is_running() for worker in workers
    )


def test_resume_refuses_changed_data(cli):
    cli(*save_graph(), "runs=2", "workers=1", "hydra.run.dir=run")
    shutil.rmtree("run/seed-1")
    save_graph(edges=[[1, 2]])
    assert "have changed" in cli("resume", "run", status=1)
    assert len(result_in("run")["runs"]) == 2
