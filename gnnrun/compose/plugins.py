"""Running a sweep through Hydra's plugins, which draw a search's trials and launch on clusters."""

import contextlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from gnnrun.compose import submitit_jobs
from gnnrun.compose.catalog import GROUPS
from gnnrun.compose.composer import Composed, Composer
from gnnrun.compose.hydra_internals import is_plugin
from gnnrun.compose.overrides import for_hydra, quote_text
from gnnrun.compose.planning import plan_job
from gnnrun.config.keys import key_of
from gnnrun.config.metrics import as_gain
from gnnrun.errors import GnnrunError
from gnnrun.execution import locks
from gnnrun.execution.precedents import follow_earlier_trial
from gnnrun.execution.runner import Runner
from gnnrun.execution.workspace import stored_jobs
from gnnrun.report.progress import Display
from gnnrun.results import folders
from gnnrun.results.records import Result


class FailedTrial(Exception):
    """Tells the sweeper to count this trial as failed, and go on."""


class PluginChoice:
    """Which plugins a sweep's overrides choose."""

    def __init__(self, composer: Composer, overrides: Sequence[str]) -> None:
        self.config = composer.load(overrides, RunMode.MULTIRUN)
        self.searches = is_plugin(self.config, "sweeper")
        self.launches = is_plugin(self.config, "launcher")
        launcher = submitit_jobs.launcher_of(self.config)
        self.under_submitit = launcher in submitit_jobs.SUBMITIT
        self.runs_on_this_machine = launcher in submitit_jobs.ON_THIS_MACHINE


@dataclass
class _Launch:
    """What Hydra calls for each job, perhaps on another machine."""

    config_dirs: Sequence[Path]
    changes: Mapping[str, Any]
    is_search: bool
    under_submitit: bool
    runner: Runner | None  # Given when jobs run in this process, so that they share its workers.

    def __call__(self, config: DictConfig) -> float | None:
        with contextlib.ExitStack() as stack:
            if self.under_submitit:
                stack.enter_context(submitit_jobs.stopping_at_time_limit())
            runner = self.runner
            if runner is None:
                stack.enter_context(locks.launched_job(Path(HydraConfig.get().runtime.output_dir)))
                runner = stack.enter_context(Runner(Display(), self.changes))
            return self._run(config, runner)

    def _run(self, config: DictConfig, runner: Runner) -> float | None:
        hydra = HydraConfig.get()
        folder = Path(hydra.runtime.output_dir)
        drawn = plan_job(Composed.of(config, hydra), self.config_dirs, in_sweep=True)
        if self.is_search and not (folder / folders.JOB).exists():
            follow_earlier_trial(drawn, folder)
        (job,) = stored_jobs(folder.parent, {folder.name: drawn}, runner.display).values()
        if set(drawn.overrides) != set(job.overrides):
            raise GnnrunError(f"{folder} holds another job than the sweeper drew this time.")
        prefix = f"{'trial' if self.is_search else 'job'} {hydra.job.num}, "
        (result,) = runner.run({folder: job}, prefix)
        objective = result.summary.get(f"val_{result.metric}") if result.complete else None
        if objective is None and self.is_search:
            raise FailedTrial
        return as_gain(f"val_{result.metric}", objective.mean) if objective else None


def run_plugins(
    composer: Composer, overrides: Sequence[str], folder: Path, runner: Runner
) -> list[Result]:
    overrides = [each for each in overrides if key_of(each) != "hydra.sweep.dir"]
    overrides += quote_text([f"hydra.sweep.dir={folder.absolute()}"])
    choice = PluginChoice(composer, overrides)
    display = runner.display
    launch = _Launch(
        config_dirs=composer.catalog.own_folders,
        changes=runner.changes,
        is_search=choice.searches,
        under_submitit=choice.under_submitit,
        runner=None if choice.launches else runner,
    )
    for name in ("hydra_plugins", "optuna.storages"):  # Our own lines report what matters.
        logging.getLogger(name).setLevel(logging.ERROR)
    if choice.launches:
        display.say(f"Launching the jobs. Their results will be in {folder}")
    try:
        error = _run_sweeper(composer, overrides, launch, choice.config)
    except KeyboardInterrupt:
        for child in psutil.Process().children(recursive=True):  # Jobs on a cluster go on.
            with contextlib.suppress(psutil.NoSuchProcess):
                child.kill()
        raise
    if error is not None:  # Whatever a plugin raises, the jobs that began get their table.
        if not any(folder.rglob(folders.RESULT)) and not _has_begun(folder):
            raise GnnrunError(f"The sweep could not be launched: {error}") from error
        display.say(f"The sweeper stopped early: {str(error) or type(error).__name__}", "red")
    results = [folders.read_result(job) for job in folders.find_jobs([folder])]
    for result in results:
        if result.failures and choice.launches:  # A launcher may have kept the jobs' output.
            display.failed(result.folder, result.failures[0])
    if unfinished := sum(not result.complete and not result.failures for result in results):
        count = f"{unfinished} of {len(results)} jobs"
        display.say(f"{count} did not finish. To go on: {folders.resume_command(folder)}", "red")
    return results


def _run_sweeper(
    composer: Composer, overrides: Sequence[str], launch: _Launch, config: DictConfig
) -> Exception | None:
    """Run the sweep until none of its jobs is running. Return any error that stopped it early."""
    earlier = submitit_jobs.submitted_jobs(config) if launch.under_submitit else set()
    try:
        composer.engine.sweep(for_hydra(overrides, GROUPS), launch)
    except Exception as error:
        if launch.under_submitit:
            submitit_jobs.wait_for_jobs(submitit_jobs.submitted_jobs(config) - earlier, config)
            return submitit_jobs.explained(error, config)
        return error
    return None


def _has_begun(sweep_folder: Path) -> bool:
    jobs = (folders.read_job(path.parent) for path in sweep_folder.rglob(folders.JOB))
    return any(job.data is not None for job in jobs)
