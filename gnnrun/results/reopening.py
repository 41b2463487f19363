"""Using a stored job again, to finish it or to predict with it."""

import copy
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gnnrun.config.keys import key_of
from gnnrun.config.schema import Config
from gnnrun.config.validation import parse_config, parse_group
from gnnrun.errors import GnnrunError
from gnnrun.machine import default_folder
from gnnrun.named_classes import require_trust
from gnnrun.results.records import Job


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
    """The job's config, with the `changes` that a command such as `resume device=cpu` asks for."""
    settings = copy.deepcopy(job.config)
    for key, value in changes.items():
        section, _, name = key.rpartition(".")
        (settings[section] if section else settings)[name] = value
    return parse_config(settings, changes)


def require_same_data(job: Job, fingerprint: str, classes: list[str], tip: str = "") -> None:
    data = job.data
    if data and (data.fingerprint != fingerprint or data.classes != classes):
        raise GnnrunError(
            f"The files of {job.dataset} have changed since this run began. Restore them, or start "
            f"a new run.{tip}"
        )
