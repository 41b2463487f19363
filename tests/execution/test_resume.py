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
    "trainer.epochs=50",
    "trainer.checkpoint_seconds=0",
    "scheduler=plateau",
    "model.norm=batch",
    "workers=2",
)
# Most of a small sweep's time goes on loading and on its report, so a kill at a random time seldom
# meets training. Two kills in three therefore wait for a seed to be under way, or to finish.
AWAITED_FILES = ("unfinished.pt", "run.json", None)


def wait_for_file(folder, name):
    wait_for(lambda: any(folder.rglob(name)))


def test_kill_9_at_random_moments_then_resume(command, cli):
    started = time.monotonic()
    command(*SWEEP, "hydra.sweep.dir=whole", "cache_dir=cache")
    duration = time.monotonic() - started
    expected = numbers("whole")
    seed_seconds = min(run["train_seconds"] for run in result_in("whole/0")["runs"])
    interrupted_seeds = 0
    for moment in range(KILLS):
        folder = Path(f"cut{moment}")
        words = (*SWEEP, f"hydra.sweep.dir={folder}", f"cache_dir=cache{moment}")
        awaited = AWAITED_FILES[moment % len(AWAITED_FILES)]
        with start(*words) as process:
            if awaited:
                wait_for_file(folder, awaited)
            longest_delay = seed_seconds / 4 if awaited else duration
            time.sleep(longest_delay * random.Random(moment).random())
            workers = psutil.Process(process.pid).children()
            process.kill()
        assert_gone(workers)
        interrupted_seeds += len(list(folder.rglob("unfinished.pt")))
        finished = {path: path.read_bytes() for path in folder.rglob("run.json")}
        if (folder / "sweep.json").exists():
            cli("resume", folder, "workers=1")
        else:
            cli(*words, "workers=1")
        assert numbers(folder) == expected
        assert all(path.read_bytes() == content for path, content in finished.items())
    assert interrupted_seeds, "No kill came in the middle of training."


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
