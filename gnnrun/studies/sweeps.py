"""Which study a command with `-m`, or a stored sweep, stands for."""

from pathlib import Path

from gnnrun.compose.composer import Composer
from gnnrun.compose.planning import plan_grid
from gnnrun.compose.plugins import PluginChoice
from gnnrun.compose.spaces import configured_params
from gnnrun.execution.runner import Runner, require_device
from gnnrun.execution.workspace import Destination, resumed_folder
from gnnrun.report.progress import Display
from gnnrun.results import folders
from gnnrun.results.records import Result
from gnnrun.studies.grid import Grid, LaunchedGrid, resume_grid, start_grid
from gnnrun.studies.search import plan_search, resume_search
from gnnrun.studies.study import Study, start


def plan_sweep(composer: Composer, overrides: list[str], display: Display) -> Study:
    choice = PluginChoice(composer, overrides)
    if choice.searches:
        return plan_search(composer, overrides, choice)
    jobs = plan_grid(composer, configured_params(choice.config) + overrides, display)
    if not choice.launches:
        return Grid(jobs)
    if choice.runs_on_this_machine:
        require_device(jobs)
    return LaunchedGrid(jobs, composer, overrides)


def start_sweep(
    study: Study, destination: Destination, display: Display
) -> tuple[Path, list[Result]]:
    if isinstance(study, Grid | LaunchedGrid):
        return start_grid(study, destination, display)
    return start(study, destination, display)


def resume_sweep(folder: Path, trusted: bool, runner: Runner) -> list[Result]:
    plan = folders.read_sweep(folder)
    is_grid = plan.search is None
    with resumed_folder(folder, runner.display, is_grid):
        if is_grid:
            return resume_grid(folder, plan, trusted, runner)
        return resume_search(folder, plan, trusted, runner)
