"""Sweeps, which go through Hydra's own plugins when they search or run on a cluster."""

import contextlib
import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from gnnrun.config.keys import key_of
from gnnrun.errors import GnnrunError
from gnnrun.launch import cluster, locks, sessions
from gnnrun.launch.catalog import GROUPS, Catalog
from gnnrun.launch.compose import Composed, Composer
from gnnrun.launch.jobs import plan_job
from gnnrun.launch.layering import PRIMARY
from gnnrun.launch.overrides import for_hydra, quote_text
from gnnrun.launch.runner import Runner
from gnnrun.launch.search import configured_params, search_space
from gnnrun.named_classes import require_trust, untrusted
from gnnrun.report.progress import Display
from gnnrun.results import folders
from gnnrun.results.records import FORMAT, Result, Sweep


class FailedTrial(Exception):
    """Tells the sweeper to count this trial as failed, and go on."""


def sweep(composer: Composer, overrides: list[str], display: Display) -> tuple[Path, list[Result]]:
    config = composer.load(overrides, RunMode.MULTIRUN)
    has_jobs_devices = cluster.launcher_of(config) in cluster.ON_THIS_MACHINE
    if _is_plugin(config, "sweeper"):
        overrides = overrides + search_space(composer, config, overrides)
        _check_fixed_settings(composer, overrides, has_jobs_devices)
        own_folders = [str(folder.absolute()) for folder in composer.catalog.own_folders]
        plan = Sweep(
            format=FORMAT,
            jobs={},
            search=overrides,
            config_dirs=own_folders,
            working_dir=str(Path.cwd()),
        )
    else:
        jobs = sessions.plan_grid(composer, configured_params(config) + overrides, display)
        plan = Sweep(format=FORMAT, jobs=jobs)
        if not _is_plugin(config, "launcher"):
            return sessions.run_sweep(composer, overrides, plan.jobs, display)
        if has_jobs_devices:
            sessions.require_device(jobs)
    with (
        sessions.new_sweep(composer, overrides, plan, display) as folder,
        Runner(display) as runner,
    ):
        # So that a job that never starts is in the table.
        sessions.stored_jobs(folder, plan.jobs, display)
        return folder, _multirun(composer, overrides, folder, runner)


def replay_search(folder: Path, plan: Sweep, trusted: bool, runner: Runner) -> list[Result]:
    """The seeded sampler draws the same trials again, and finished ones answer at once."""
    assert plan.search is not None
    for path in folder.glob(f"**/{folders.JOB}"):
        require_trust(folders.read_job(path.parent).config, trusted)
    # Hydra builds whatever class a config folder or one of its own settings names.
    risky = [each for each in plan.search if re.search(r"_target_|searchpath|setup", each)]
    if (risky or plan.config_dirs) and not trusted:
        raise untrusted([*risky, *plan.config_dirs][0])
    absolute = folder.absolute()
    with contextlib.chdir(plan.working_dir):  # Where its relative paths start.
        composer = Composer(Catalog([Path(path) for path in plan.config_dirs]))
        return _multirun(composer, plan.search, absolute, runner)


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
                stack.enter_context(cluster.stopping_at_time_limit())
            if self.runner is None:
                stack.enter_context(locks.launched_job(Path(HydraConfig.get().runtime.output_dir)))
            runner = self.runner or stack.enter_context(Runner(Display(), self.changes))
            return self._run(config, runner)

    def _run(self, config: DictConfig, runner: Runner) -> float | None:
        hydra = HydraConfig.get()
        folder = Path(hydra.runtime.output_dir)
        drawn = plan_job(Composed.of(config, hydra), self.config_dirs, in_sweep=True)
        (job,) = sessions.stored_jobs(folder.parent, {folder.name: drawn}, runner.display).values()
        if set(drawn.overrides) != set(job.overrides):
            raise GnnrunError(f"{folder} holds another job than the sweeper drew this time.")
        prefix = f"{'trial' if self.is_search else 'job'} {hydra.job.num}, "
        (result,) = runner.run({folder: job}, prefix)
        objective = result.summary.get(f"val_{result.metric}") if result.complete else None
        if objective is None and self.is_search:
            raise FailedTrial
        return objective.mean if objective else None


def _multirun(
    composer: Composer, overrides: Sequence[str], folder: Path, runner: Runner
) -> list[Result]:
    overrides = [each for each in overrides if key_of(each) != "hydra.sweep.dir"]
    overrides += quote_text([f"hydra.sweep.dir={folder.absolute()}"])
    config, display = composer.load(overrides, RunMode.MULTIRUN), runner.display
    is_search, is_here = _is_plugin(config, "sweeper"), not _is_plugin(config, "launcher")
    under_submitit = cluster.launcher_of(config) in cluster.SUBMITIT
    own_folders, shared_runner = composer.catalog.own_folders, runner if is_here else None
    launch = _Launch(own_folders, runner.changes, is_search, under_submitit, shared_runner)
    for name in ("hydra_plugins", "optuna.storages"):  # Our own lines report what matters.
        logging.getLogger(name).setLevel(logging.ERROR)
    if not is_here:
        display.say(f"Launching the jobs. Their results will be in {folder}")
    try:
        error = _run_sweeper(composer, overrides, launch, config)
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
        if result.failures and not is_here:  # A launcher may have kept the jobs' output.
            display.failed(result.folder, result.failures[0])
    if unfinished := sum(not result.complete and not result.failures for result in results):
        count = f"{unfinished} of {len(results)} jobs"
        display.say(f"{count} did not finish. To go on: {folders.resume_command(folder)}", "red")
    return results


def _run_sweeper(
    composer: Composer, overrides: Sequence[str], launch: _Launch, config: DictConfig
) -> Exception | None:
    """Returns what stopped the sweeper early, once none of its jobs is running."""
    earlier = cluster.submitted_jobs(config) if launch.under_submitit else set()
    GlobalHydra.instance().initialize(composer.hydra)
    try:
        composer.hydra.multirun(PRIMARY, launch, for_hydra(overrides, GROUPS))
    except Exception as error:
        if launch.under_submitit:
            cluster.wait_for_jobs(cluster.submitted_jobs(config) - earlier, config)
            return cluster.explained(error, config)
        return error
    finally:
        GlobalHydra.instance().clear()
    return None


def _has_begun(sweep_folder: Path) -> bool:
    jobs = (folders.read_job(path.parent) for path in sweep_folder.rglob(folders.JOB))
    return any(job.data is not None for job in jobs)


def _is_plugin(config: DictConfig, role: str) -> bool:
    return not config.hydra[role]._target_.startswith("hydra._internal.")


def _check_fixed_settings(composer: Composer, overrides: Sequence[str], has_devices: bool) -> None:
    """A typo or missing data would fail every trial, so find them before the first."""
    fixed = [each for each in overrides if not composer.sweeps_over([each])]
    changes = {} if has_devices else {"device": "cpu"}  # A login node may have no GPU.
    with Runner(Display(quiet=True), changes) as runner:
        runner.prepare(plan_job(composer.compose(fixed), []))
