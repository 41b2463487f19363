"""One sampled experiment, shared by the processes that `torchrun` started."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from gnnrun.errors import GnnrunError
from gnnrun.launch import sessions
from gnnrun.launch.compose import Composed, Composer, output_folder
from gnnrun.launch.jobs import plan_job, reopen, write_job
from gnnrun.launch.runner import Runner
from gnnrun.launch.tasks import Task, perform
from gnnrun.report.progress import Display
from gnnrun.results import folders
from gnnrun.results.records import Failure, Job, Result
from gnnrun.training.devices import available_devices
from gnnrun.training.distributed import Team, joined_team


def run_in_team(composer: Composer, overrides: Sequence[str]) -> Result | None:
    """Only the leading process writes, and only it gets the result."""
    config = composer.load(overrides)
    job = plan_job(Composed.of(config, config.hydra), composer.catalog.own_folders)

    @contextmanager
    def open_folder(display: Display) -> Iterator[Path]:
        with sessions.new_folder(*output_folder(config, overrides, sweep=False), display) as folder:
            write_job(folder, job)
            yield folder

    return _train(job, None, {}, open_folder)


def resume_in_team(folder: Path, changes: Mapping[str, Any], trusted: bool) -> Result | None:
    job = folders.read_job(folder)
    reopen(job, folder, trusted)
    return _train(job, folder, changes, lambda display: sessions.reopened(folder, display))


def _train(
    job: Job, stored: Path | None, changes: Mapping[str, Any], open_folder: Callable[[Display], Any]
) -> Result | None:
    if job.config["sampler"]["name"] != "neighbor":
        raise GnnrunError(
            "torchrun shares out mini-batches. Add sampler=neighbor, or run without it."
        )
    devices = available_devices(changes.get("device", job.config["device"]))
    with joined_team(devices) as team, ExitStack() as stack:
        display = Display(quiet=not team.leads)
        runner = stack.enter_context(Runner(display, changes))
        runner.prepare(job, stored)
        folder, tasks = Path(), []
        if team.leads:
            folder = stack.enter_context(open_folder(display))
            tasks = runner.tasks(folder, job, f"{job.model} on {job.dataset}")
        with display.running(len(tasks)):
            for task in team.share(tasks):
                _perform(task, devices[team.local_rank % len(devices)], runner, team)
        if not team.leads:
            return None
        result = folders.assemble_result(folder, job, [])
        folders.write_result(result)
        return result


def _perform(task: Task, device: str, runner: Runner, team: Team) -> None:
    report = partial(runner.display.update, task.label, task.folder.seed)
    task = replace(task, threads=max(1, task.threads // team.local_size))
    outcome = perform(task, device, runner.graphs, report, team)
    if isinstance(outcome, Failure):  # The others would wait for this process, so all must end.
        raise GnnrunError(outcome.message)
    if outcome is not None:
        report(outcome)
