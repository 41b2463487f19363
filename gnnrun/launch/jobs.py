"""Planning a job: its record, its folder, and what depends on its data."""

import copy
import os
import platform
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml

import gnnrun
from gnnrun.config.keys import key_of
from gnnrun.config.schema import Config
from gnnrun.config.validation import parse_config, parse_group, to_settings
from gnnrun.data.graph import Graph
from gnnrun.data.splits import describe_split
from gnnrun.errors import GnnrunError
from gnnrun.files import write_atomically
from gnnrun.launch.compose import Composed
from gnnrun.launch.own_model import require_use_for
from gnnrun.machine import default_folder
from gnnrun.named_classes import require_trust
from gnnrun.results import folders
from gnnrun.results.records import FORMAT, DataInfo, Job

TRAINING_GROUPS = ("optimizer", "scheduler", "stopping", "trainer", "logger")


def plan_job(composed: Composed, config_dirs: Sequence[Path], in_sweep: bool = False) -> Job:
    """A job of a sweep records why its config is invalid, so that the other jobs can go on."""
    choices = composed.choices
    job = Job(
        format=FORMAT,
        model=choices["model"],
        dataset=choices["dataset"],
        overrides=composed.overrides,
        config_dirs=[str(folder.absolute()) for folder in config_dirs],
        seeds=[],
        metric="acc",
        tested_with_val_labels=False,
    )
    try:
        config = parse_config(composed.settings, composed.typed)
        require_use_for(composed.typed, config)
    except GnnrunError as error:
        if not in_sweep:
            raise
        job.invalid = str(error)
        return job
    unused = [key for key in composed.typed if key.partition(".")[0] in TRAINING_GROUPS]
    unused = [key for key in unused if key not in ("trainer.threads", "stopping.monitor")]
    if unused and not config.model.trains and not in_sweep:  # In a sweep they are for the others.
        raise GnnrunError(
            f"model={job.model} does not train, so {unused[0]} has no effect. Remove it."
        )

    if job.dataset in ("csv", "npz", "pyg"):
        job.dataset = config.dataset.name
    if job.model == "pyg":
        job.model = composed.settings["model"]["_target_"].rpartition(".")[2]
    job.seeds, job.metric, job.config = list(config.seeds), config.metric, to_settings(config)
    job.tested_with_val_labels = config.model.tests_with_val_labels
    job.versions = _versions()
    return job


def reopen(job: Job, folder: Path, trusted: bool) -> None:
    """Ready a stored job for use. Its folder may have come from anyone, and from anywhere."""
    if job.invalid is not None:
        return
    require_trust(job.config, trusted)
    for kind in ("data", "cache"):
        key = f"{kind}_dir"
        never_served = job.data is None and f"GNNRUN_{kind.upper()}" in os.environ
        is_stale = never_served or not Path(job.config[key]).exists()
        if is_stale and key not in map(key_of, job.overrides):
            job.config[key] = str(Path(default_folder(kind)).absolute())
    for key, path in vars(parse_group("dataset", job.config)).items():
        if isinstance(path, Path) and not path.exists() and (folder / path.name).exists():
            job.config["dataset"][key] = str(folder.absolute() / path.name)


def config_of(job: Job, changes: Mapping[str, Any]) -> Config:
    settings = copy.deepcopy(job.config)
    for key, value in changes.items():
        section, _, name = key.rpartition(".")
        (settings[section] if section else settings)[name] = value
    return parse_config(settings, changes)


def attach_data(job: Job, config: Config, graph: Graph) -> None:
    """Record what the job trains on or, if it has begun, check that nothing has changed."""
    from gnnrun.experiment import checked_split
    from gnnrun.training.workload import threads_for

    if job.data is not None:
        require_same_data(job, graph)
        return
    job.threads = threads_for(config, graph, checked_split(config, graph, 0))
    job.data = DataInfo(
        fingerprint=graph.fingerprint,
        generated=graph.generated,
        nodes=graph.num_nodes,
        edges=graph.adjacency.nnz,
        features=graph.num_features,
        classes=graph.classes,
        split=describe_split(graph, config.split),
        encoded=bool(graph.encoding),
    )


def require_same_data(job: Job, graph: Graph, tip: str = "") -> None:
    data = job.data
    if data and (data.fingerprint != graph.fingerprint or data.classes != graph.classes):
        raise GnnrunError(
            f"The files of {job.dataset} have changed since this run began. Restore them, or start "
            f"a new run.{tip}"
        )


def write_job(folder: Path, job: Job) -> None:
    folders.write_record(folder / folders.JOB, job)
    if job.invalid is None:  # A copy for people to read; the record is what counts.
        write_atomically(folder / "config.yaml", as_yaml(job))


def as_yaml(job: Job) -> str:
    return yaml.safe_dump(job.config, sort_keys=False, allow_unicode=True)


@cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("torch", "numpy", "numba", "torch-geometric")}
    return {"gnnrun": gnnrun.__version__, "python": platform.python_version(), **libraries}
