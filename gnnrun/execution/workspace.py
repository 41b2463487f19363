"""Opening the folder of a run or a sweep, under a lock, and finding the jobs in it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gnnrun.errors import GnnrunError
from gnnrun.execution import locks
from gnnrun.report.progress import Display
from gnnrun.results import folders
from gnnrun.results.records import Job


@dataclass(frozen=True)
class Destination:
    folder: Path
    is_default: bool  # A default folder that exists already gets a number.


def job_folder(sweep: Path, name: str) -> Path:
    if not (sweep / name).resolve().is_relative_to(sweep.resolve()):
        raise GnnrunError(f"The job folder {name} lies outside {sweep}. Check hydra.sweep.subdir.")
    return sweep / name


def stored_jobs(folder: Path, planned: Mapping[str, Job], display: Display) -> dict[Path, Job]:
    """Each job's own record, which is written from the plan if it is missing or damaged."""
    jobs = {}
    for name, job in display.counting(planned.items(), "Recording"):
        path = job_folder(folder, name)
        try:
            jobs[path] = folders.read_job(path)
        except (FileNotFoundError, folders.Damaged):
            folders.write_job(path, job)
            jobs[path] = job
    return jobs


@contextmanager
def new_folder(destination: Destination, display: Display) -> Iterator[Path]:
    folder = folders.claim(destination.folder, numbered=destination.is_default)
    with locks.locked(folder), _resumable(folder, display):
        folders.require_unused(folder)
        yield folder


@contextmanager
def resumed_folder(folder: Path, display: Display, is_grid: bool = False) -> Iterator[Path]:
    with locks.resuming(folder, takes_over=is_grid), _resumable(folder, display):
        yield folder


@contextmanager
def _resumable(folder: Path, display: Display) -> Iterator[None]:
    """Say how to go on if the work is cut short."""
    try:
        yield
    except (KeyboardInterrupt, OSError):
        display.say(f"Stopped. To go on: {folders.resume_command(folder)}")
        raise
