"""Which config files make up a job, where Hydra's defaults list cannot say.

A preset follows a model or dataset into the options that extend it. A recipe switches off presets
and preprocessing. A setting may be left out only if the option it was written for was replaced.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from omegaconf import DictConfig

from gnnrun.compose.catalog import GROUPS

PRIMARY = "gnnrun"


@dataclass(frozen=True)
class File:
    path: str  # As in model/gcn.
    package: str | None  # The section that its settings go into.
    is_chosen: bool  # Whether it is a group's chosen option, and not a file that one extends.
    entry: Any  # Hydra's own record of it.

    @property
    def folder(self) -> str:
        return self.path.partition("/")[0]


class Files(Protocol):
    def exists(self, path: str) -> bool: ...

    def with_bases(self, path: str) -> list[File]:
        """The file, after those that it extends."""

    def content(self, path: str) -> object: ...

    def options_named_in(self, path: str) -> dict[str, str]:
        """The file of each option that the defaults list of `path` chooses, by group."""


def arrange(listed: list[File], source: Files) -> tuple[list[File], list[str]]:
    """The files to merge, in order, and the keys in them that were set for replaced options."""
    chosen = {file.folder: file.path for file in listed if file.is_chosen}
    if "experiment" in chosen:
        files = [file for file in listed if file.folder != "preprocessing"]
    else:
        files = _with_preset(listed, chosen, source)
    return files, _replaced_keys(files, chosen, source)


def _replaced_keys(files: Sequence[File], chosen: dict[str, str], source: Files) -> list[str]:
    """The keys that may be dropped if the chosen option lacks them: the general defaults, and
    those that a file set for an option that has since been replaced by another."""
    general_keys = _keys([file for file in files if file.path == PRIMARY], source)
    expected = source.options_named_in(PRIMARY)
    replaced = set(general_keys)
    for file in files:
        if file.folder in (PRIMARY, "hydra"):
            continue
        expected |= source.options_named_in(file.path)
        # A file that belongs to the chosen option cannot have been written for another.
        own_groups = ("model", "dataset") if file.folder == "preset" else (file.folder,)
        keys = _keys([file], source)
        replaced -= keys
        for group in {key.partition(".")[0] for key in keys}.difference(own_groups):
            if group in expected and expected[group] != chosen.get(group):
                offered = general_keys | _keys(source.with_bases(expected[group]), source)
                replaced |= {key for key in keys & offered if key.startswith(f"{group}.")}
    return sorted(replaced)


def _keys(files: Sequence[File], source: Files) -> set[str]:
    """The settings that the files give to groups, as in split.train."""
    keys: set[str] = set()
    for file in files:
        content = source.content(file.path)
        if not isinstance(content, DictConfig):
            continue  # Hydra refuses it when it merges the files.
        sections: dict[Any, Any]
        if file.package:
            sections = {file.package: content}
        else:
            sections = dict(content.items_ex(resolve=False))
        for group, section in sections.items():
            if group in GROUPS and isinstance(section, DictConfig):
                keys.update(f"{group}.{key!s}" for key in section)
    return keys


def _with_preset(files: list[File], chosen: dict[str, str], source: Files) -> list[File]:
    """Insert the nearest preset straight after its model, so that a file which extends that model
    overrides the preset."""
    for model in _nearest_first("model", files, chosen):
        for dataset in _nearest_first("dataset", files, chosen):
            preset = f"preset/{model}/{dataset}"
            if source.exists(preset):
                after = 1 + [file.path for file in files].index(f"model/{model}")
                return [*files[:after], *source.with_bases(preset), *files[after:]]
    return files


def _nearest_first(group: str, files: Sequence[File], chosen: dict[str, str]) -> Iterator[str]:
    """The names of the chosen option, and then of those that it extends."""
    bases = [file.path for file in reversed(files) if file.folder == group]
    if group in chosen:
        for path in dict.fromkeys([chosen[group], *bases]):
            yield path.removeprefix(f"{group}/")
