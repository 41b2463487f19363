"""Composed settings -> the record of a job. Nothing is loaded or written."""

import inspect
import platform
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

from gnnrun.compose.composer import Composed, Composer
from gnnrun.config.automatic import automatic_dropouts
from gnnrun.config.datasets import SETTLED_BY_NETWORK, NetworkxDataset, OwnDataset
from gnnrun.config.schema import Config
from gnnrun.config.training import MonitoredStopping, NeighborSettings
from gnnrun.config.validation import UNSET, parse_config, to_settings
from gnnrun.errors import GnnrunError
from gnnrun.named_classes import import_target
from gnnrun.report.progress import Display
from gnnrun.results.records import FORMAT, Job
from gnnrun.version import __version__

TRAINING_GROUPS = ("optimizer", "scheduler", "stopping", "trainer", "logger")


def plan_job(composed: Composed, config_dirs: Sequence[Path], in_sweep: bool = False) -> Job:
    """A job of a sweep records why its config is invalid, so that the other jobs can go on."""
    choices = composed.choices
    job = Job(
        format=FORMAT,
        model=_model_name(composed),
        dataset=_dataset_name(composed),
        overrides=composed.overrides,
        config_dirs=[str(folder.absolute()) for folder in config_dirs],
        seeds=[],
        metric="acc",
        tested_with_val_labels=False,
    )
    try:
        config = parse_config(composed.settings, composed.typed)
        _require_use_for(composed.typed, config)
        _refuse_table_settings(composed.typed, config)
    except GnnrunError as error:
        if not in_sweep:
            raise
        job.invalid = str(error)
        return job
    if not config.model.trains and not in_sweep:  # In a sweep they are for the other models.
        _refuse_training_settings(composed.typed, job.model)

    job.seeds = list(config.seeds)
    job.metric = "acc" if config.metric == "auto" else config.metric  # Until its data is read.
    job.config = to_settings(_as_recipe(config) if choices["experiment"] else config)
    if isinstance(config.dataset, OwnDataset):
        job.config["model"] |= dict.fromkeys(automatic_dropouts(composed.settings["model"]), "auto")
    if config.model.name == "pyg" and "graph_inputs" not in composed.settings["model"]:
        job.config["model"]["graph_inputs"] = True  # A user's file need not extend ours.
    job.tested_with_val_labels = config.model.tests_with_val_labels
    job.versions = versions()
    return job


def plan_grid(composer: Composer, overrides: Sequence[str], display: Display) -> dict[str, Job]:
    """The jobs of a sweep, by subfolder."""
    jobs = {}
    for number, own in enumerate(display.counting(composer.expand(overrides), "Planning")):
        composed, subfolder = composer.compose_in_sweep(own, number)
        if subfolder in jobs:
            raise GnnrunError(
                f"hydra.sweep.subdir gives two jobs the folder {subfolder}. Make it differ."
            )
        jobs[subfolder] = plan_job(composed, composer.catalog.own_folders, in_sweep=True)
    return jobs


def _model_name(composed: Composed) -> str:
    """A module is named by its class."""
    choice = composed.choices["model"]
    target = _given(composed, "model", "_target_") if choice == "pyg" else None
    return target.rpartition(".")[2] if target else choice


def _dataset_name(composed: Composed) -> str:
    """A user's data is named by its file or class."""
    choice = composed.choices["dataset"]
    is_own = choice in ("csv", "networkx", "npz", "pyg")
    return (_given(composed, "dataset", "name") if is_own else None) or choice


def _given(composed: Composed, group: str, key: str) -> str | None:
    """A setting as text, if it has a value. The config may still prove to be invalid."""
    section = composed.settings.get(group)
    value = section.get(key) if isinstance(section, dict) else None
    return None if value in (None, UNSET) else str(value)


def _as_recipe(config: Config) -> Config:
    """A recipe keeps its monitor and the plain likeliest class, whatever data it is given."""
    stopping = config.stopping
    if isinstance(stopping, MonitoredStopping) and stopping.monitor == config.metric == "auto":
        stopping = replace(stopping, monitor="val_loss")
    return replace(config, stopping=stopping, calibrate=config.calibrate is True)


def _refuse_training_settings(keys: Collection[str], model: str) -> None:
    for key in keys:
        is_for_training = key.partition(".")[0] in TRAINING_GROUPS
        if is_for_training and key not in ("trainer.threads", "stopping.monitor"):
            raise GnnrunError(
                f"model={model} does not train a network, so {key} has no effect. Remove it."
            )


def _refuse_table_settings(keys: Collection[str], config: Config) -> None:
    for name in SETTLED_BY_NETWORK if isinstance(config.dataset, NetworkxDataset) else ():
        if f"dataset.{name}" in keys:
            raise GnnrunError(
                f"dataset.{name} is for tables, and the file of dataset=networkx settles that by "
                "itself. Remove it."
            )


def _require_use_for(keys: Collection[str], config: Config) -> None:
    """Refuse those of the command's `keys` that a user's model class would not take."""
    target = getattr(config.model, "_target_", None)
    if target is None:
        return
    arguments = {"model.hidden": "hidden_channels"}
    if not isinstance(config.sampler, NeighborSettings):  # That takes it as the hops to sample.
        arguments["model.layers"] = "num_layers"
    for key, argument in arguments.items():
        if key in keys:
            parameters = inspect.signature(import_target(target, "model")).parameters
            if argument not in parameters:
                raise GnnrunError(
                    f"{target} has no {argument} argument, so {key} has no effect. Its arguments "
                    f"({', '.join(parameters)}) are set as model.NAME=VALUE."
                )


@cache
def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("torch", "numpy", "numba", "torch-geometric")}
    return {"gnnrun": __version__, "python": platform.python_version(), **libraries}
