"""Pointing a job from another machine at this machine's data, cache and device."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from gnnrun.config.keys import key_of
from gnnrun.config.validation import parse_group
from gnnrun.errors import GnnrunError
from gnnrun.machine import cores, default_folder
from gnnrun.results.records import Job
from gnnrun.results.reopening import config_of

FILE_KEYS = tuple(f"dataset.{name}" for name in ("nodes", "edges", "features", "path", "text"))


def relocate(jobs: Sequence[Job], settings: Mapping[str, str], places: Sequence[Path]) -> None:
    """A data file that is not at its stored path is the one that `settings` name, or is looked for
    under data_dir and the `places`. The data's fingerprint later shows if it is the right one."""
    moved = _named_files(jobs, settings)
    for job in jobs:
        _place(job, settings)
        for key, path in data_files(job).items():
            found = moved.get(path) or _find(key, path, [Path(job.config["data_dir"]), *places])
            point_to(job, key, found)


def data_files(job: Job) -> dict[str, Path]:
    values = vars(parse_group("dataset", job.config))
    return {f"dataset.{name}": path for name, path in values.items() if isinstance(path, Path)}


def point_to(job: Job, key: str, path: Path) -> None:
    name = key.removeprefix("dataset.")
    if job.config["dataset"][name] != str(path.absolute()):
        job.config["dataset"][name] = str(path.absolute())
        job.overrides = [f"{key}={path}" if key_of(each) == key else each for each in job.overrides]


def _place(job: Job, settings: Mapping[str, str]) -> None:
    changes = {"workers": "auto", "cache_dir": default_folder("cache")}
    if job.config["device"] != "cpu":
        changes["device"] = "auto"
    if not Path(job.config["data_dir"]).exists():
        changes["data_dir"] = default_folder("data")
    changes |= {key: value for key, value in settings.items() if key not in FILE_KEYS}
    config = config_of(job, changes)
    job.config |= {"workers": config.workers, "device": config.device}
    job.config |= {"data_dir": str(config.data_dir), "cache_dir": str(config.cache_dir)}
    job.overrides = [each for each in job.overrides if key_of(each) not in changes]
    job.threads = min(job.threads, cores())


def _named_files(jobs: Sequence[Job], settings: Mapping[str, str]) -> dict[Path, Path]:
    """Each stored path that a setting replaces, and its replacement."""
    moved = {}
    for key in (key for key in FILE_KEYS if key in settings):
        stored = {files[key] for files in map(data_files, jobs) if key in files}
        if not stored:
            raise GnnrunError(f"These runs read no {key}. Remove it, or set data_dir=DIR.")
        if len(stored) > 1:
            raise GnnrunError(
                f"These runs have {len(stored)} files as {key}. Remove that setting, and give the "
                "folder that holds their data as data_dir=DIR."
            )
        moved[stored.pop()] = path = Path(settings[key]).expanduser()
        if not path.exists():
            raise GnnrunError(f"{key}={path} does not exist. Check the path.")
    return moved


def _find(key: str, path: Path, places: Sequence[Path]) -> Path:
    """The longest ending of the path counts, as two datasets may each have a nodes.csv."""
    endings = [Path(*path.parts[start:]) for start in range(1, len(path.parts))]
    for candidate in [path, *(place / ending for ending in endings for place in places)]:
        if candidate.exists():
            return candidate
    raise GnnrunError(
        f"These runs read {path}, which is not on this machine. Give it as {key}=FILE, or the "
        "folder that holds it as data_dir=DIR."
    )
