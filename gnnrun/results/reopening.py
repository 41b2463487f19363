"""Using a stored job again, to finish it or to predict with it."""

import copy
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from gnnrun.config.datasets import OwnDataset
from gnnrun.config.keys import key_of
from gnnrun.config.schema import Config
from gnnrun.config.validation import parse_config, parse_group
from gnnrun.errors import GnnrunError
from gnnrun.machine import default_folder
from gnnrun.named_classes import require_trust
from gnnrun.results.folders import GIVEN
from gnnrun.results.own_files import fall_back_on_stored_modules
from gnnrun.results.records import Job


def reopen(job: Job, folder: Path, trusted: bool) -> None:
    """Check that a stored job is safe to run, and mend its paths if it comes from elsewhere."""
    if job.invalid is not None:
        return
    require_trust(job.config, trusted)
    if trusted:
        fall_back_on_stored_modules(job, folder)
    mend_paths(job, folder)


def mend_paths(job: Job, folder: Path) -> None:
    _use_local_folder(job, "data")
    _use_local_folder(job, "cache")
    _find_files_beside(job, folder)


def _use_local_folder(job: Job, kind: str) -> None:
    """Replace data_dir or cache_dir by this machine's default, if the stored one is of no use."""
    key = f"{kind}_dir"
    if any(key_of(override) == key for override in job.overrides):
        return
    # A job that never found its data may be resumed with the variable pointing at the files.
    is_redirected = job.data is None and f"GNNRUN_{kind.upper()}" in os.environ
    if is_redirected or not Path(job.config[key]).exists():
        job.config[key] = str(Path(default_folder(kind)).absolute())


def _find_files_beside(job: Job, folder: Path) -> None:
    """Replace each missing file of the dataset by one of the same name in the job's folder. A
    table that was saved there is always preferred, as another run may now have its old path."""
    for key, path in vars(parse_group("dataset", job.config)).items():
        if not isinstance(path, Path) or not (folder / path.name).exists():
            continue
        if not path.exists() or path.name == GIVEN.format(key):
            job.config["dataset"][key] = str(folder.absolute() / path.name)


def config_of(job: Job, changes: Mapping[str, Any]) -> Config:
    """The job's config, with the `changes` that a command such as `resume device=cpu` asks for."""
    settings = copy.deepcopy(job.config)
    for key, value in changes.items():
        section, _, name = key.rpartition(".")
        if section:
            settings[section][name] = value
        else:
            settings[name] = value
    config = parse_config(settings, changes)
    if "edge_attr" in job.module_inputs and isinstance(config.dataset, OwnDataset):
        return replace(config, dataset=replace(config.dataset, reads_edge_features=True))
    return config


def require_same_data(
    job: Job, fingerprint: str, edge_features: str, classes: list[str], tip: str = ""
) -> None:
    data = job.data
    has_other_edges = job.edge_features not in ("", edge_features)
    if data and (data.fingerprint != fingerprint or data.classes != classes or has_other_edges):
        raise GnnrunError(
            f"The files of {job.dataset} have changed since this run began. Restore them, or start "
            f"a new run.{tip}"
        )
