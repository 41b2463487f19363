"""Everything that depends on Hydra's private classes or on the wording of its errors.

`tests/compose/test_hydra_internals.py` says which of these assumptions a new Hydra has broken.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import IConfigRepository
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.default_element import GroupDefault, ResultDefault
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException, OverrideParseException
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from gnnrun.compose import layering
from gnnrun.compose.layering import PRIMARY
from gnnrun.config.validation import REPLACED
from gnnrun.errors import GnnrunError


def new_hydra(folders: Sequence[Path]) -> Hydra:
    """Hydra's entry object, which looks for config files in `folders`, in that order."""
    *own, shipped = (f"file://{folder.absolute()}" for folder in folders)
    search_path = create_config_search_path(shipped)
    for folder in reversed(own):
        search_path.prepend("user", folder)
    return Hydra(PRIMARY, _LayeredLoader(search_path))


def grid_of(overrides: list[Override]) -> list[list[str]]:
    """Every combination of the overrides' values."""
    return BasicSweeper.split_arguments(overrides, None)[0]


def is_plugin(config: DictConfig, role: str) -> bool:
    """Whether the sweeper or the launcher is another than Hydra's basic one."""
    return not config.hydra[role]._target_.startswith("hydra._internal.")


class _LayeredLoader(ConfigLoaderImpl):
    """Hydra's plugins compose through this loader too, so every job is layered alike."""

    def _compose_config_from_defaults_list(
        self, defaults: list[ResultDefault], repo: IConfigRepository
    ) -> DictConfig:
        files, replaced = layering.arrange(_as_files(defaults), _Repository(repo))
        config = super()._compose_config_from_defaults_list([file.entry for file in files], repo)
        config[REPLACED] = replaced
        return config


class _Repository:
    """Hydra's config files, as `layering.Files`."""

    def __init__(self, repo: IConfigRepository) -> None:
        self.repo = repo

    def exists(self, path: str) -> bool:
        return self.repo.config_exists(path)

    def with_bases(self, path: str) -> list[layering.File]:
        listed = create_defaults_list(self.repo, path, [], prepend_hydra=False, skip_missing=False)
        return _as_files(listed.defaults)

    def content(self, path: str) -> object:
        loaded = self.repo.load_config(path)
        assert loaded is not None
        return loaded.config

    def options_named_in(self, path: str) -> dict[str, str]:
        loaded = self.repo.load_config(path)
        assert loaded is not None
        options = {}
        for entry in loaded.defaults_list or []:
            if isinstance(entry, GroupDefault) and entry.group and isinstance(entry.value, str):
                group = entry.group.lstrip("/")
                options[group] = f"{group}/{entry.value}"
        return options


def _as_files(defaults: Sequence[ResultDefault]) -> list[layering.File]:
    return [
        layering.File(str(entry.config_path), entry.package, entry.parent == PRIMARY, entry)
        for entry in defaults
    ]


@contextmanager
def translated_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
        raise GnnrunError(_message(error)) from error


def _message(error: Exception) -> str:
    text = str(error)
    if plugin := re.search(r"Could not find 'hydra/(\w+)/(optuna|joblib|submitit)", text):
        return f"This needs Hydra's {plugin[2]} plugin: pip install hydra-{plugin[2]}-{plugin[1]}"
    if isinstance(error, OverrideParseException):
        return (
            f"Cannot read {error.override.lstrip('+')}. Write KEY=VALUE or KEY=[A,B], with quotes "
            "around unusual text: \"KEY='a (b)'\"."
        )
    if several := re.match(r"Ambiguous value for argument '\+*(.*)'", text):
        return f"{several[1]} has several values. Add -m to sweep them, or write a list as [A,B]."
    if uncovered := re.search(r"Interpolation key 'recipe\.([^.']*)", text):
        return f"This recipe has no settings for dataset {uncovered[1]}. Choose one of its paper's."
    if re.search(r"Could not override '\w+@experiment\.", text):
        return "The recipe must start with the line: # @package _global_"
    if unused := re.search(r"not in 'Basic(Sweeper|Launcher)Conf'", f"{text}{error.__cause__}"):
        group = "search=optuna" if unused[1] == "Sweeper" else "cluster=slurm"
        return f"Settings of hydra.{unused[1].lower()} need a plugin. Add -m {group}, for one."
    if isinstance(error, yaml.YAMLError):
        return f"A config file is not valid YAML: {' '.join(text.split())}"
    summary = text.strip().partition("\n")[0].rstrip(".")
    cause = str(error.__cause__ or "").partition("\n")[0]
    return f"{summary}{cause and f': {cause}'}. Check the overrides and config files."
