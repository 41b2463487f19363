"""What all sweeps have in common."""

from pathlib import Path
from typing import Protocol

from gnnrun.errors import GnnrunError
from gnnrun.execution.runner import Runner
from gnnrun.execution.workspace import Destination, new_folder
from gnnrun.report.progress import Display
from gnnrun.results import folders
from gnnrun.results.records import Result, Sweep


class Study(Protocol):
    """Decides which jobs come next, given the results so far, and hands them to a runner."""

    plan: Sweep  # All that is needed to take it up again.

    def run(self, folder: Path, runner: Runner) -> list[Result]: ...


def start(study: Study, destination: Destination, display: Display) -> tuple[Path, list[Result]]:
    """Run a study in a new folder. Its plan is written first, so it can always be resumed."""
    require_valid_job(study.plan)
    with new_folder(destination, display) as folder, Runner(display) as runner:
        folders.write_record(folder / folders.SWEEP, study.plan)
        return folder, study.run(folder, runner)


def require_valid_job(plan: Sweep) -> None:
    """A mistake that all jobs share is reported once, before anything is written."""
    jobs = list(plan.jobs.values())
    if jobs and all(job.invalid is not None for job in jobs):
        raise GnnrunError(jobs[0].invalid)
