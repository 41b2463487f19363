"""Everything that depends on Hydra's private classes or on the wording of its errors.

`tests/compose/test_hydra_internals.py` says which of these assumptions a new Hydra has broken.
"""

import copy
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import yaml
from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import ConfigRepository, IConfigRepository
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.default_element import GroupDefault, ResultDefault
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn
from hydra.errors import HydraException, OverrideParseException
from hydra.plugins.config_source import ConfigResult
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from gnnrun.compose import layering
from gnnrun.compose.layering import PRIMARY
from gnnrun.config.validation import REPLACED
from gnnrun.errors import GnnrunError


class HydraEngine:
    """Hydra's entry object, which looks for config files in `folders`, in that order."""

    def __init__(self, folders: Sequence[Path]) -> None:
        *own, shipped = (f"file://{folder.absolute()}" for folder in folders)
        search_path = create_config_search_path(shipped)
        for folder in reversed(own):
            search_path.prepend("user", folder)
        self._loader = _LayeredLoader(search_path)
        self._hydra = Hydra(PRIMARY, self._loader)

    def compose(self, overrides: Sequence[str], mode: RunMode) -> DictConfig:
        return self._loader.load_configuration(PRIMARY, list(overrides), mode)

    def parse(self, overrides: Sequence[str]) -> list[Override]:
        return OverridesParser.create(self._loader).parse_overrides(list(overrides))

    def sweep(self, overrides: Sequence[str], run_job: Callable[[DictConfig], object]) -> None:
        """Have the sweeper and the launcher call `run_job` with the config of each job."""
        GlobalHydra.instance().initialize(self._hydra)
        try:
            self._hydra.multirun(PRIMARY, run_job, list(overrides))
        finally:
            GlobalHydra.instance().clear()

    def launch(
        self,
        overrides: Sequence[str],
        jobs: Sequence[Sequence[str]],
        run_job: Callable[[DictConfig], object],
    ) -> Sequence[JobReturn]:
        """Have the launcher alone call `run_job` once for each of `jobs`, which are overrides."""
        config = self.compose(overrides, RunMode.MULTIRUN)
        context = HydraContext(self._loader, Callbacks(config))
        launcher = Plugins.instance().instantiate_launcher(context, run_job, config)
        return launcher.launch([[*config.hydra.overrides.task, *own] for own in jobs], 0)

    def print_completion_script(self, words: Sequence[str]) -> None:
        self._hydra.shell_completion(PRIMARY, list(words))


def grid_of(overrides: list[Override]) -> list[list[str]]:
    """Every combination of the overrides' values."""
    return BasicSweeper.split_arguments(overrides, None)[0]


def is_plugin(config: DictConfig, role: str) -> bool:
    """Whether another has replaced Hydra's basic "sweeper" or "launcher"."""
    return not config.hydra[role].get("_target_", "").startswith("hydra._internal.")


class _LayeredLoader(ConfigLoaderImpl):
    """Hydra's plugins compose through this loader too, so every job is layered alike."""

    def __init__(self, search_path: ConfigSearchPath) -> None:
        super().__init__(search_path)
        self.repository = _ReadOnceRepository(search_path)

    def _compose_config_from_defaults_list(
        self, defaults: list[ResultDefault], repo: IConfigRepository
    ) -> DictConfig:
        files, replaced = layering.arrange(_as_files(defaults), _LayeringFiles(repo))
        config = super()._compose_config_from_defaults_list([file.entry for file in files], repo)
        config[REPLACED] = replaced
        return config


class _ReadOnceRepository(ConfigRepository):
    """Parses each file once, where Hydra would do so again for every job of a sweep."""

    def __init__(self, search_path: ConfigSearchPath) -> None:
        super().__init__(search_path)
        self._parsed: dict[tuple[str, ...], ConfigResult | None] = {}

    def __deepcopy__(self, memo: object) -> Self:
        """Hydra copies the repository for each job, and the copies must share what was parsed."""
        return copy.copy(self)

    def load_config(self, config_path: str) -> ConfigResult | None:
        # A job's hydra.searchpath can add sources, and so change which file a path means.
        key = (config_path, *(source.full_path() for source in self.sources))
        if key not in self._parsed:
            self._parsed[key] = super().load_config(config_path)
        return copy.deepcopy(self._parsed[key])  # Hydra applies a job's overrides to it in place.


class _LayeringFiles:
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
    causes = f"{text}{error.__cause__}"
    if re.search(r"Could not (find|override) 'hydra[./]sweeper", text) and "Conf'" not in causes:
        return (
            "search=optuna chooses the sweeper, whose settings are hydra.sweeper.n_trials, n_jobs, "
            "sampler.seed and params. Remove any other."
        )
    if plugin := re.search(r"Could not find 'hydra/(\w+)/(joblib|submitit)", text):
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
    if unused := re.search(r"not in 'Basic(Sweeper|Launcher)Conf'", causes):
        group = "search=optuna" if unused[1] == "Sweeper" else "cluster=slurm"
        return f"Settings of hydra.{unused[1].lower()} have no effect here. Add -m {group}."
    if isinstance(error, yaml.YAMLError):
        return f"A config file is not valid YAML: {' '.join(text.split())}"
    summary = text.strip().partition("\n")[0].rstrip(".")
    cause = str(error.__cause__ or "").partition("\n")[0]
    if cause:
        summary += f": {cause}"
    return f"{summary}. Check the overrides and config files."
