"""Keeps two commands from training the same seeds.

Each takes its own lock first and then looks for the others', so two that race never both go on.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock, Timeout

from gnnrun.errors import GnnrunError
from gnnrun.results.folders import SWEEP

LOCK = ".lock"
TAKEOVER_LOCK = ".resume.lock"  # Held while `resume` trains a grid's jobs itself.
PATIENCE_SECONDS = 1  # Looking for a lock means holding it for a moment.


@contextmanager
def locked(folder: Path, name: str = LOCK) -> Iterator[None]:
    try:
        lock = FileLock(folder / name, timeout=PATIENCE_SECONDS).acquire()
    except Timeout as error:
        raise GnnrunError(
            f"Another gnnrun is working in {folder}. Let it finish, or stop it."
        ) from error
    with lock:
        yield


@contextmanager
def resuming(folder: Path, takes_over: bool = False) -> Iterator[None]:
    """Hold `folder`, if no one is working in its sweep or in one of its jobs."""
    with locked(folder), locked(folder, TAKEOVER_LOCK) if takes_over else nullcontext():
        _require_idle_sweep(folder, LOCK)
        if (folder / SWEEP).exists():
            for lock in folder.glob(f"*/**/{LOCK}"):
                _require_free(lock)
        yield


@contextmanager
def launched_job(folder: Path) -> Iterator[None]:
    """A cluster's job can outlive the command that launched it, or start after that has gone."""
    with locked(folder):
        _require_idle_sweep(folder, TAKEOVER_LOCK)
        yield


def _require_idle_sweep(job: Path, name: str) -> None:
    sweep = next((each for each in job.resolve().parents if (each / SWEEP).exists()), None)
    if sweep is not None:
        _require_free(sweep / name)


def _require_free(lock: Path) -> None:
    if lock.exists():
        with locked(lock.parent, lock.name):
            pass
