"""Jobs that are all known from the start."""

from pathlib import Path

from gnnrun.compose.composer import Composer
from gnnrun.compose.plugins import run_plugins
from gnnrun.execution.precedents import follow_started_jobs
from gnnrun.execution.runner import Runner, require_device
from gnnrun.execution.workspace import stored_jobs
from gnnrun.results.records import FORMAT, Job, Result, Sweep
from gnnrun.results.reopening import reopen


class Grid:
    """A grid that runs on this machine's own pool of workers."""

    def __init__(self, jobs: dict[str, Job]) -> None:
        require_device(jobs)
        self.plan = Sweep(format=FORMAT, jobs=jobs)

    def run(self, folder: Path, runner: Runner) -> list[Result]:
        return runner.run(stored_jobs(folder, self.plan.jobs, runner.display))


class LaunchedGrid:
    """A grid whose jobs a launcher plugin starts, perhaps on other machines."""

    def __init__(self, jobs: dict[str, Job], composer: Composer, overrides: list[str]) -> None:
        self.plan = Sweep(format=FORMAT, jobs=jobs)
        self.composer = composer
        self.overrides = overrides

    def run(self, folder: Path, runner: Runner) -> list[Result]:
        # Every job is recorded first, so that one that never starts is in the table.
        stored_jobs(folder, self.plan.jobs, runner.display)
        return run_plugins(self.composer, self.overrides, folder, runner)


def resume_grid(folder: Path, plan: Sweep, trusted: bool, runner: Runner) -> list[Result]:
    """Finish a grid on this machine, however it was launched."""
    jobs = stored_jobs(folder, plan.jobs, runner.display)
    follow_started_jobs(jobs)
    for path, job in runner.display.counting(jobs.items(), "Checking"):
        reopen(job, path, trusted)
    return runner.run(jobs)
