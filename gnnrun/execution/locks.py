"""Keeps two commands from training the same seeds.

Each takes its own lock first and then looks for the others', so two that race never both go on.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from gnnrun.errors import GnnrunError
from gnnrun.results.folders import SWEEP

LOCK = ".lock"
TAKEOVER_LOCK = ".resume.lock"  # Held while `resume` trains a grid's jobs itself.
WAIT_SECONDS = 1  # Looking for a lock means holding it for a moment.


@contextmanager
def locked(folder: Path, name: str = LOCK) -> Iterator[None]:
    try:
        lock = FileLock(folder / name, timeout=WAIT_SECONDS).acquire()
    except Timeout as error:
        raise GnnrunError(
            f"Another gnnrun is working in {folder}. Let it finish, or stop it."
        ) from error
    with lock:
        yield


@contextmanager
def resuming(folder: Path, takes_over: bool = False) -> Iterator[None]:
    """Hold `folder`, if no one is working in its sweep or in one of its jobs."""
    with ExitStack() as held:
        held.enter_context(locked(folder))
        if takes_over:
            held.enter_context(locked(folder, TAKEOVER_LOCK))
        _require_idle_sweep(folder, LOCK)
        if (folder / SWEEP).exists():
            for lock in folder.glob(f"*/**/{LOCK}"):
                _require_free(lock)
        yield


@contextmanager
def launched_job(folder: Path) -> Iterator[None]:
    """Hold a launched job's folder. The job needs its own lock, as on a cluster it can outlive
    the command that launched it."""
    with locked(folder):
        _require_idle_sweep(folder, TAKEOVER_LOCK)
        yield


def _require_idle_sweep(job: Path, name: str) -> None:
    for parent in job.resolve().parents:
        if (parent / SWEEP).exists():
            _require_free(parent / name)
            return


def _require_free(lock: Path) -> None:
    if lock.exists():
        with locked(lock.parent, lock.name):
            pass
