"""Writes that fail lose no finished work."""

import errno
from pathlib import Path

import pytest
from helpers import TINY, numbers
from processes import posix_only

from gnnrun.training import checkpoints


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
