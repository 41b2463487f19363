"""What a command does with an output folder: start a run or a sweep in it, or resume one."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from hydra.types import RunMode
from omegaconf import OmegaConf

from gnnrun.config.keys import key_of
from gnnrun.data.readers import pyg
from gnnrun.errors import GnnrunError
from gnnrun.files import atomic_writer
from gnnrun.launch import locks
from gnnrun.launch.compose import Composed, Composer, output_folder, translated_errors
from gnnrun.launch.jobs import plan_job, reopen, write_job
from gnnrun.launch.runner import Runner
from gnnrun.report.progress import Display
from gnnrun.results import folders
from gnnrun.results.records import FORMAT, Job, Result, Sweep


def run_one(
    composer: Composer, overrides: Sequence[str], display: Display, data: Any = None
) -> Result:
    """A PyG `data` object is saved in the run's folder, under the name that `dataset.path` has."""
    config = composer.load(overrides)
    if config.hydra.runtime.choices["search"] or config.hydra.runtime.choices["cluster"]:
        raise GnnrunError("search= and cluster= apply to sweeps. Add -m.")
    job = plan_job(Composed.of(config, config.hydra), composer.catalog.own_folders)
    with Runner(display) as runner:
        arrays = None if data is None else pyg.to_arrays(data)
        if arrays is None:
            runner.prepare(job)  # Bad data is reported before any folder is made.
        with new_folder(*output_folder(config, overrides, sweep=False), display) as folder:
            if arrays:
                _keep_graph(arrays, folder, job)
            write_job(folder, job)
            return runner.run({folder: job})[0]


def _keep_graph(arrays: dict[str, Any], folder: Path, job: Job) -> None:
    path = folder.absolute() / Path(job.config["dataset"]["path"]).name
    with atomic_writer(path) as file:
        np.savez(file, **arrays)
    job.config["dataset"]["path"] = str(path)
    job.overrides = [
        f"dataset.path={path}" if key_of(each) == "dataset.path" else each for each in job.overrides
    ]


def plan_grid(composer: Composer, overrides: Sequence[str], display: Display) -> dict[str, Job]:
    """The jobs of a sweep, by subfolder."""
    jobs = {}
    for number, own in enumerate(display.counting(composer.expand(overrides), "Planning")):
        config = composer.load(own)
        config.hydra.job.num = config.hydra.job.id = number
        with translated_errors():
            subfolder = str(OmegaConf.select(config, "hydra.sweep.subdir"))
        if subfolder in jobs:
            raise GnnrunError(
                f"hydra.sweep.subdir gives two jobs the folder {subfolder}. Make it differ."
            )
        jobs[subfolder] = plan_job(
            Composed.of(config, config.hydra), composer.catalog.own_folders, in_sweep=True
        )
    return jobs


def run_sweep(
    composer: Composer, overrides: Sequence[str], jobs: dict[str, Job], display: Display
) -> tuple[Path, list[Result]]:
    require_device(jobs)
    with (
        new_sweep(composer, overrides, Sweep(format=FORMAT, jobs=jobs), display) as folder,
        Runner(display) as runner,
    ):
        return folder, runner.run(stored_jobs(folder, jobs, display))


def require_device(jobs: Mapping[str, Job]) -> None:
    """If every job asks for the same device and this machine lacks it, say so once."""
    from gnnrun.training.devices import available_devices

    devices = {job.config["device"] for job in jobs.values() if job.invalid is None}
    if len(devices) == 1:
        available_devices(devices.pop())


@contextmanager
def new_sweep(
    composer: Composer, overrides: Sequence[str], sweep: Sweep, display: Display
) -> Iterator[Path]:
    """The whole plan is one file, written first, so that a sweep is resumable from its start."""
    if sweep.jobs and all(job.invalid is not None for job in sweep.jobs.values()):
        raise GnnrunError(next(iter(sweep.jobs.values())).invalid)
    config = composer.load(overrides, RunMode.MULTIRUN)
    with new_folder(*output_folder(config, overrides, sweep=True), display) as folder:
        folders.write_record(folder / folders.SWEEP, sweep)
        yield folder


def stored_jobs(folder: Path, planned: Mapping[str, Job], display: Display) -> dict[Path, Job]:
    """Each job's own record, which is written from the plan if it is missing or damaged."""
    jobs = {}
    for name, job in display.counting(planned.items(), "Recording"):
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise GnnrunError(
                f"The job folder {name} lies outside {folder}. Check hydra.sweep.subdir."
            )
        try:
            jobs[folder / name] = folders.read_job(folder / name)
        except (FileNotFoundError, folders.Damaged):
            write_job(folder / name, job)
            jobs[folder / name] = job
    return jobs


def resume(
    folder: Path, changes: Mapping[str, Any], trusted: bool, display: Display
) -> list[Result]:
    is_sweep = (folder / folders.SWEEP).exists()
    if not is_sweep and not (folder / folders.JOB).exists():
        raise GnnrunError(
            f"{folder} holds no run or sweep to resume. Give the folder that the command printed, "
            "or run the command again if it was stopped before it began."
        )
    sweep = folders.read_sweep(folder) if is_sweep else None
    is_grid = sweep is not None and sweep.search is None
    with reopened(folder, display, is_grid), Runner(display, changes) as runner:
        if sweep and sweep.search is not None:
            from gnnrun.launch.plugins import replay_search

            return replay_search(folder, sweep, trusted, runner)
        if sweep:
            jobs = stored_jobs(folder, sweep.jobs, display)
        else:
            jobs = {folder: folders.read_job(folder)}
        for path, job in display.counting(jobs.items(), "Checking"):
            reopen(job, path, trusted)
        return runner.run(jobs)


@contextmanager
def new_folder(wanted: Path, numbered: bool, display: Display) -> Iterator[Path]:
    folder = folders.claim(wanted, numbered)
    with locks.locked(folder), _resumable(folder, display):
        folders.require_unused(folder)
        yield folder


@contextmanager
def reopened(folder: Path, display: Display, is_grid: bool = False) -> Iterator[Path]:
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
