"""Running jobs through Hydra's launcher plugins, as on a cluster."""

import contextlib
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import JobStatus
from hydra.types import RunMode
from omegaconf import DictConfig

from gnnrun.compose import submitit_jobs
from gnnrun.compose.catalog import GROUPS
from gnnrun.compose.composer import Composed, Composer
from gnnrun.compose.hydra_internals import is_plugin
from gnnrun.compose.overrides import for_hydra, quote_exactly, quote_text
from gnnrun.compose.planning import plan_job
from gnnrun.config.keys import key_of
from gnnrun.errors import GnnrunError
from gnnrun.execution import locks
from gnnrun.execution.runner import Runner
from gnnrun.execution.workspace import stored_jobs
from gnnrun.report.progress import Display
from gnnrun.results import folders
from gnnrun.results.records import Result
from gnnrun.training.terms import Terms


class PluginChoice:
    """Which plugins a sweep's overrides choose."""

    def __init__(self, composer: Composer, overrides: Sequence[str]) -> None:
        self.config = composer.load(overrides, RunMode.MULTIRUN)
        self.searches = is_plugin(self.config, "sweeper")
        if self.searches and "_target_" in self.config.hydra.sweeper:
            raise GnnrunError("gnnrun runs no sweeper plugin. Use search=optuna, or gnnrun tune.")
        self.launches = is_plugin(self.config, "launcher")
        launcher = submitit_jobs.launcher_of(self.config)
        self.under_submitit = launcher in submitit_jobs.SUBMITIT
        self.runs_on_this_machine = launcher in submitit_jobs.ON_THIS_MACHINE


@dataclass
class _Launch:
    """What Hydra calls for each job, perhaps on another machine."""

    changes: Mapping[str, Any]
    under_submitit: bool

    @contextlib.contextmanager
    def _working(self) -> Iterator[tuple[Path, Runner]]:
        folder = Path(HydraConfig.get().runtime.output_dir)
        with contextlib.ExitStack() as stack:
            if self.under_submitit:
                stack.enter_context(submitit_jobs.stopping_at_time_limit())
            stack.enter_context(locks.launched_job(folder))
            yield folder, stack.enter_context(Runner(Display(), self.changes))


@dataclass
class _GridLaunch(_Launch):
    config_dirs: Sequence[Path]

    def __call__(self, config: DictConfig) -> None:
        with self._working() as (folder, runner):
            hydra = HydraConfig.get()
            drawn = plan_job(Composed.of(config, hydra), self.config_dirs, in_sweep=True)
            (job,) = stored_jobs(folder.parent, {folder.name: drawn}, runner.display).values()
            if set(drawn.overrides) != set(job.overrides):
                raise GnnrunError(f"{folder} holds another job than the sweeper drew this time.")
            runner.run({folder: job}, f"job {hydra.job.num}, ")


@dataclass
class _StoredLaunch(_Launch):
    terms: Sequence[Terms]  # By the job's number.

    def __call__(self, config: DictConfig) -> None:
        with self._working() as (folder, runner):
            terms = self.terms[HydraConfig.get().job.num]
            runner.run({folder: folders.read_job(folder)}, terms={folder: terms})


def run_plugins(
    composer: Composer, overrides: Sequence[str], folder: Path, runner: Runner
) -> list[Result]:
    """Launch the jobs of a grid."""
    overrides = _inside(folder, overrides)
    choice = PluginChoice(composer, overrides)
    display = runner.display
    launch = _GridLaunch(runner.changes, choice.under_submitit, composer.catalog.own_folders)
    display.say(f"Launching the jobs. Their results will be in {folder}")
    words = for_hydra(overrides, GROUPS)
    error = _until_all_end(lambda: composer.engine.sweep(words, launch), choice, folder)
    if error is not None:  # Whatever a plugin raises, the jobs that began get their table.
        display.say(f"The sweeper stopped early: {str(error) or type(error).__name__}", "red")
    results = [folders.read_result(job) for job in folders.find_jobs([folder])]
    _show_failures(results, display)
    if unfinished := sum(not result.complete and not result.failures for result in results):
        count = f"{unfinished} of {len(results)} jobs"
        display.say(f"{count} did not finish. To go on: {folders.resume_command(folder)}", "red")
    return results


def launch_stored(
    composer: Composer,
    overrides: Sequence[str],
    folder: Path,
    terms: Mapping[Path, Terms],
    runner: Runner,
) -> None:
    """Launch jobs that are stored in subfolders of `folder`. `overrides` choose the launcher."""
    overrides = _inside(folder, overrides)
    choice = PluginChoice(composer, overrides)
    launch = _StoredLaunch(runner.changes, choice.under_submitit, list(terms.values()))
    subfolders = [quote_exactly(path.relative_to(folder).as_posix()) for path in terms]
    jobs = [[f"hydra.sweep.subdir={subfolder}"] for subfolder in subfolders]

    def launch_all() -> None:
        for job in composer.engine.launch(for_hydra(overrides, GROUPS), jobs, launch):
            if job.status == JobStatus.FAILED:
                try:
                    _ = job.return_value  # Raises the job's error.
                except submitit_jobs.JobStopped as stopped:
                    runner.display.say(str(stopped), "red")

    if error := _until_all_end(launch_all, choice, folder):
        raise GnnrunError(
            f"The jobs stopped early: {str(error) or type(error).__name__} To go on: "
            f"{folders.resume_command(folder)}"
        ) from error
    _show_failures([folders.read_result(path) for path in terms], runner.display)


def _inside(folder: Path, overrides: Sequence[str]) -> list[str]:
    others = [each for each in overrides if key_of(each) != "hydra.sweep.dir"]
    return others + quote_text([f"hydra.sweep.dir={folder.absolute()}"])


def _until_all_end(
    launch: Callable[[], None], choice: PluginChoice, folder: Path
) -> Exception | None:
    """Launch jobs, and wait until none is running. Return any error that stopped them early."""
    logging.getLogger("hydra_plugins").setLevel(logging.ERROR)  # Our own lines say what matters.
    config = choice.config
    earlier = submitit_jobs.submitted_jobs(config) if choice.under_submitit else set()
    try:
        launch()
    except KeyboardInterrupt:
        for child in psutil.Process().children(recursive=True):  # Jobs on a cluster go on.
            with contextlib.suppress(psutil.NoSuchProcess):
                child.kill()
        raise
    except Exception as error:
        cause = error
        if choice.under_submitit:
            submitit_jobs.wait_for_jobs(submitit_jobs.submitted_jobs(config) - earlier, config)
            cause = submitit_jobs.explained(error, config)
        if not any(folder.rglob(folders.RESULT)) and not _has_begun(folder):
            raise GnnrunError(f"The sweep could not be launched: {cause}") from error
        return cause
    return None


def _show_failures(results: Sequence[Result], display: Display) -> None:
    """A launcher may have kept the jobs' output."""
    for result in results:
        if result.failures:
            display.failed(result.folder, result.failures[0])


def _has_begun(sweep_folder: Path) -> bool:
    jobs = (folders.read_job(path.parent) for path in sweep_folder.rglob(folders.JOB))
    return any(job.data is not None for job in jobs)
