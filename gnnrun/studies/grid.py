"""Jobs that are all known from the start."""

from pathlib import Path

from gnnrun.compose.composer import Composer
from gnnrun.compose.plugins import launch_stored, run_plugins
from gnnrun.config.keys import key_of
from gnnrun.execution.precedents import follow_started_jobs
from gnnrun.execution.runner import Runner, require_device
from gnnrun.execution.workspace import Destination, resumed_folder, stored_jobs
from gnnrun.report.progress import Display
from gnnrun.results import folders
from gnnrun.results.records import FORMAT, Job, Result, Sweep
from gnnrun.results.reopening import reopen
from gnnrun.studies.growth import Growth
from gnnrun.studies.study import require_valid_job, start
from gnnrun.training.terms import Terms


class Grid:
    """A grid that runs on this machine's own pool of workers."""

    def __init__(self, jobs: dict[str, Job]) -> None:
        require_device(jobs)
        self.plan = Sweep(format=FORMAT, jobs=jobs)

    def run(self, folder: Path, runner: Runner) -> list[Result]:
        return runner.run(stored_jobs(folder, self.plan.jobs, runner.display))

    def train(self, folder: Path, jobs: dict[Path, Job], runner: Runner) -> None:
        runner.run(jobs)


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

    def train(self, folder: Path, jobs: dict[Path, Job], runner: Runner) -> None:
        """Launch only these stored jobs. The words of any one job choose the launcher."""
        words = self.composer.expand(self.overrides)[0]
        words = [word for word in words if key_of(word) != "hydra.sweep.subdir"]
        launch_stored(self.composer, words, folder, dict.fromkeys(jobs, Terms()), runner)


def start_grid(
    grid: Grid | LaunchedGrid, destination: Destination, display: Display
) -> tuple[Path, list[Result]]:
    """Run a grid in a new folder or, if the named folder holds a grid, train what that lacks."""
    folder = destination.folder
    if destination.is_default or not _holds_grid(folder):
        return start(grid, destination, display)
    require_valid_job(grid.plan)
    with resumed_folder(folder, display, isinstance(grid, Grid)), Runner(display) as runner:
        growth = Growth(folder, grid.plan.jobs, display)
        if jobs := growth.record():
            grid.train(folder, jobs, runner)
        return folder, [folders.read_result(folder / name) for name in growth.plan.jobs]


def _holds_grid(folder: Path) -> bool:
    if not (folder / folders.SWEEP).exists() or (folder / folders.TUNE).exists():
        return False
    return folders.read_sweep(folder).search is None


def resume_grid(folder: Path, plan: Sweep, trusted: bool, runner: Runner) -> list[Result]:
    """Finish a grid on this machine, however it was launched."""
    jobs = stored_jobs(folder, plan.jobs, runner.display)
    follow_started_jobs(jobs)
    for path, job in runner.display.counting(jobs.items(), "Checking"):
        reopen(job, path, trusted)
    return runner.run(jobs)
