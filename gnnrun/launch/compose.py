"""Overrides -> settings, through Hydra's composition."""

import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import yaml
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, ListConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from gnnrun.config.keys import key_of
from gnnrun.config.validation import Settings
from gnnrun.errors import GnnrunError
from gnnrun.launch.catalog import GROUPS, Catalog
from gnnrun.launch.layering import PRIMARY, LayeredLoader
from gnnrun.launch.overrides import as_typed, for_hydra
from gnnrun.machine import default_folder

MOST_JOBS = 100_000


@dataclass(frozen=True)
class Composed:
    settings: Settings
    overrides: list[str]
    choices: dict[str, str]

    @property
    def typed(self) -> set[str]:
        return {key_of(override) for override in self.overrides}

    @classmethod
    def of(cls, config: DictConfig, hydra: Any) -> "Composed":
        register_resolvers()
        with translated_errors():
            keys = [str(key) for key in config if key not in ("hydra", "recipe")]
            settings = {key: _resolved(config[key]) for key in keys}
        return cls(settings, as_typed(hydra.overrides.task), dict(hydra.runtime.choices))


class Composer:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        *own, shipped = (f"file://{folder.absolute()}" for folder in catalog.folders)
        search_path = create_config_search_path(shipped)
        for folder in reversed(own):
            search_path.prepend("user", folder)
        self.hydra = Hydra(PRIMARY, LayeredLoader(search_path))
        register_resolvers()

    def load(self, overrides: Sequence[str], mode: RunMode = RunMode.RUN) -> DictConfig:
        """Hydra's config, unresolved. `overrides` have been through `quote_text`."""
        with translated_errors():
            try:
                loader = self.hydra.config_loader
                return loader.load_configuration(PRIMARY, for_hydra(overrides, GROUPS), mode)
            except MissingConfigException as error:
                group, _, option = str(error.missing_cfg_file).partition("/")
                if group in GROUPS:
                    self.catalog.find(group, option)  # Fails, naming the nearest option.
                raise

    def compose(self, overrides: Sequence[str]) -> Composed:
        config = self.load(overrides)
        return Composed.of(config, config.hydra)

    def sweeps_over(self, overrides: Sequence[str]) -> bool:
        return any(override.is_sweep_override() for override in self._parse(overrides))

    def expand(self, overrides: Sequence[str]) -> list[list[str]]:
        """The overrides of each job of a grid."""
        parsed, size = self._parse(overrides), 1
        with translated_errors():
            for override in parsed:
                if not override.is_sweep_override():
                    continue
                if not override.is_discrete_sweep():
                    raise GnnrunError(
                        f"{override.input_line} is no list of values. Add search=optuna."
                    )
                size *= len(list(itertools.islice(override.sweep_iterator(), MOST_JOBS + 1)))
            if not 0 < size <= MOST_JOBS:
                raise GnnrunError(
                    f"A sweep needs 1 to {MOST_JOBS:,} jobs. Check its lists and ranges."
                )
            return BasicSweeper.split_arguments(parsed, None)[0]

    def _parse(self, overrides: Sequence[str]) -> list[Any]:
        with translated_errors():
            return OverridesParser.create(self.hydra.config_loader).parse_overrides(list(overrides))


def output_folder(config: DictConfig, overrides: Sequence[str], sweep: bool) -> tuple[Path, bool]:
    """The folder, and whether it is a default one, which may be numbered to keep it apart."""
    keys = ["hydra.sweep.dir", "hydra.run.dir"] if sweep else ["hydra.run.dir", "hydra.sweep.dir"]
    given = [key for key in keys if key in map(key_of, overrides)]
    with translated_errors():
        folder = Path(str(OmegaConf.select(config, (given or keys)[0], throw_on_missing=True)))
    return folder.expanduser(), not given


def register_resolvers() -> None:
    def sampled_hops(default: int, _root_: DictConfig) -> int:
        fanouts = _root_.sampler.get("fanouts")
        return len(fanouts) if isinstance(fanouts, ListConfig) and fanouts else default

    def from_key(transform: Any) -> Any:
        # Passing the key's name keeps a missing value from failing here, ahead of validation.
        return lambda key, _parent_: transform(str(_parent_.get(key, "")))

    resolvers = {
        "default_folder": default_folder,
        "sampled_hops": sampled_hops,
        "file_name": from_key(lambda path: Path(path).name.partition(".")[0]),
        "class_name": from_key(lambda target: target.rpartition(".")[2]),
    }
    for name, resolver in resolvers.items():
        OmegaConf.register_new_resolver(name, cast(Any, resolver), replace=True)


@contextmanager
def translated_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
        raise GnnrunError(_message(error)) from error


def _resolved(value: Any) -> Any:
    return OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value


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
