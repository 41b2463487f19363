"""Kills, full disks, races and memory limits."""

import ctypes
import errno
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from conftest import COMMAND
from helpers import TINY, load, numbers, result_in, save_graph

from gnnrun.errors import GnnrunError
from gnnrun.training import checkpoints

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals or limits")
PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1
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
ENDLESS = (
    *TINY[:2],
    "stopping=none",
    "trainer.epochs=1000000",
    "trainer.checkpoint_seconds=0.1",
    "hydra.run.dir=run",
)


def start(*words):
    return subprocess.Popen(
        [*COMMAND, *words], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def assert_gone(processes):
    def is_alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    wait_for(lambda: not any(map(is_alive, processes)))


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


@pytest.mark.parametrize(
    "overrides",
    [
        "model=gat stopping=kipf2017",
        "model=unimp sampler=neighbor sampler.batch_size=16 stopping.patience=4",
    ],
)
@pytest.mark.parametrize("damaged", [False, True])
def test_a_long_run_goes_on_from_its_checkpoint_after_a_full_disk(
    overrides, damaged, cli, monkeypatch
):
    words = (
        *TINY[:2],
        *overrides.split(),
        "trainer.epochs=14",
        "scheduler=plateau",
        "scheduler.patience=0",
        "trainer.checkpoint_seconds=0",
    )
    cli(*words, "hydra.run.dir=whole")
    saves, real_save = [], checkpoints.save

    def save(path, state):
        saves.append(len(state.get("history", ())))
        if len(saves) == 5:
            raise OSError(errno.ENOSPC, "No space left on device")
        real_save(path, state)

    monkeypatch.setattr(checkpoints, "save", save)
    assert "Free some space" in cli(*words, "hydra.run.dir=cut", status=1)
    if damaged:
        Path("cut/seed-0/unfinished.pt").write_bytes(b"PK")
    cli("resume", "cut")
    assert saves[5] == (1 if damaged else 5)
    assert numbers("cut") == numbers("whole")


@posix_only
def test_a_write_that_fails_half_way_leaves_no_half_file(command, cli):
    import resource

    cli(*TINY, "runs=2", "hydra.run.dir=whole")
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))}
    assert "checkpoint.pt. Free some space" in command(
        *TINY, "runs=2", "hydra.run.dir=cut", status=1, **limit
    )
    assert not list(Path("cut").rglob("*checkpoint*"))
    cli("resume", "cut")
    assert numbers("cut") == numbers("whole")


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


def test_a_sweep_and_its_jobs_keep_each_other_out():
    def assert_refused(folder):
        with start("resume", folder) as second:
            try:
                assert "Another gnnrun is working" in second.communicate(timeout=60)[0]
            finally:
                second.kill()
        assert second.returncode == 1

    with start("-m", *ENDLESS[:-1], "seed=0,1", "workers=1", "hydra.sweep.dir=s") as sweep:
        try:
            wait_for(Path("s/0/seed-0/unfinished.pt").exists)
            assert_refused("s/1")
        finally:
            sweep.kill()
    with start("resume", "s/1") as job:
        try:
            wait_for(Path("s/1/seed-1/unfinished.pt").exists)
            assert_refused("s")
        finally:
            job.kill()


def test_a_worker_that_dies_fails_one_seed_only(command):
    with start(*TINY[:3], "runs=4", "workers=2", "hydra.run.dir=run") as process:
        wait_for(lambda: len(psutil.Process(process.pid).children()) == 2)
        psutil.Process(process.pid).children()[0].kill()
        output = process.communicate(timeout=300)[0]
    assert (
        process.returncode == 1
        and "The worker process died" in output
        and "1 of 4 runs failed" in output
    )
    command("resume", "run", "workers=1")
    assert len(result_in("run")["runs"]) == 4 and result_in("run")["failures"] == []


def test_eight_commands_at_once_on_a_cold_cache():
    processes = [start(*TINY, "cache_dir=cold") for _ in range(8)]
    outputs = [process.communicate(timeout=600)[0] for process in processes]
    assert [process.returncode for process in processes] == [0] * 8, outputs
    results = [numbers(path.parent) for path in Path("outputs").rglob("result.json")]
    assert len(results) == 8 and all(result == results[0] for result in results)
    assert len(list(Path("cold").iterdir())) == 1 and load(*TINY, "cache_dir=cold").num_nodes == 200


def test_results_and_other_files_are_never_overwritten(cli):
    cli(*TINY, "hydra.run.dir=run")
    before = numbers("run")
    for words in (["seed=1", "hydra.run.dir=run"], ["-m", "seed=1,2", "hydra.sweep.dir=run"]):
        with pytest.raises(GnnrunError, match="already holds results"):
            cli(*TINY, *words)
    assert numbers("run") == before
    Path("config.yaml").write_text("mine")
    with pytest.raises(GnnrunError, match="that a run would replace"):
        cli(*TINY, "hydra.run.dir=.")


def test_an_output_folder_that_cannot_be_written(command):
    Path("file").touch()
    assert "Check the path and its permissions" in command(
        *TINY, "hydra.run.dir=file/run", status=1
    )


@posix_only
def test_a_read_only_output_folder(command):
    def give_up_overriding_permissions():  # The superuser could otherwise write anywhere.
        if os.geteuid() == 0 and ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE):
            raise PermissionError

    Path("locked").mkdir(0o500)
    for words in (["hydra.run.dir=locked"], ["-m", "seed=0,1", "hydra.sweep.dir=locked/sweep"]):
        output = command(*TINY, *words, status=1, preexec_fn=give_up_overriding_permissions)
        assert "Permission denied" in output and "choose another" in output
    assert not any(Path("locked").iterdir())


def test_a_missing_file_is_not_replaced_by_a_namesake(command):
    save_graph()
    assert "No such file" in command("dataset=npz", "dataset.path=elsewhere/g.npz", status=1)


def test_resume_refuses_changed_data(cli):
    cli(*save_graph(), "runs=2", "workers=1", "hydra.run.dir=run")
    shutil.rmtree("run/seed-1")
    save_graph(edges=[[1, 2]])
    assert "have changed" in cli("resume", "run", status=1)
    assert len(result_in("run")["runs"]) == 2


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        ("dataset.nodes=2000000000", "Lower dataset.nodes"),
        ("dataset.nodes=3000000000", "from 1 to 2e9"),
        ("model.hidden=2000000000", "Lower model.hidden"),
    ],
)
def test_work_that_cannot_fit_is_refused(words, remedy, command):
    assert remedy in command(words, status=1)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
def test_under_a_memory_cap(command):
    import resource

    cap = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (12 << 30, 12 << 30))}
    words = (
        "dataset.nodes=100000",
        "dataset.features=8",
        "model.hidden=16384",
        "device=cpu",
        "trainer.threads=1",
    )
    assert "Use sampler=neighbor" in command(*words, status=1, **cap)
