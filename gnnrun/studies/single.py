"""One job in a folder of its own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gnnrun.compose.composer import Composer
from gnnrun.compose.planning import plan_job
from gnnrun.config.keys import key_of
from gnnrun.errors import GnnrunError
from gnnrun.execution.runner import Runner
from gnnrun.execution.workspace import Destination, new_folder, resumed_folder
from gnnrun.files import atomic_writer
from gnnrun.results import folders
from gnnrun.results.records import Job, Result
from gnnrun.results.reopening import reopen


def plan_single(composer: Composer, overrides: Sequence[str]) -> tuple[Job, Destination]:
    composed, destination = composer.compose_alone(overrides)
    if composed.choices["search"] or composed.choices["cluster"]:
        raise GnnrunError("search= and cluster= apply to sweeps. Add -m.")
    return plan_job(composed, composer.catalog.own_folders), destination


def start_single(
    job: Job, destination: Destination, runner: Runner, arrays: dict[str, Any] | None = None
) -> Result:
    """A graph's `arrays` are saved in the run's folder, under the name that `dataset.path` has."""
    if arrays is None:
        runner.prepare(job)  # Bad data is reported before any folder is made.
    with new_folder(destination, runner.display) as folder:
        if arrays is not None:
            _keep_graph(arrays, folder, job)
        folders.write_job(folder, job)
        return runner.run({folder: job})[0]


def resume_single(folder: Path, trusted: bool, runner: Runner) -> Result:
    with resumed_folder(folder, runner.display):
        job = folders.read_job(folder)
        reopen(job, folder, trusted)
        return runner.run({folder: job})[0]


def _keep_graph(arrays: dict[str, Any], folder: Path, job: Job) -> None:
    path = folder.absolute() / Path(job.config["dataset"]["path"]).name
    with atomic_writer(path) as file:
        np.savez(file, **arrays)
    job.config["dataset"]["path"] = str(path)
    job.overrides = [
        f"dataset.path={path}" if key_of(each) == "dataset.path" else each for each in job.overrides
    ]
