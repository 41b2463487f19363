"""Overrides -> settings, through Hydra's composition."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from gnnrun.compose.catalog import GROUPS, Catalog
from gnnrun.compose.hydra_internals import grid_of, new_hydra, translated_errors
from gnnrun.compose.layering import PRIMARY
from gnnrun.compose.overrides import as_typed, for_hydra
from gnnrun.compose.resolvers import register_resolvers
from gnnrun.config.keys import key_of
from gnnrun.config.validation import Settings
from gnnrun.errors import GnnrunError
from gnnrun.execution.workspace import Destination

MOST_JOBS = 100_000
RUN_DIR, SWEEP_DIR = "hydra.run.dir", "hydra.sweep.dir"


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
        self.hydra = new_hydra(catalog.folders)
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

    def compose_in_sweep(self, overrides: Sequence[str], number: int) -> tuple[Composed, str]:
        """The job with that `number`, and its subfolder."""
        config = self.load(overrides)
        config.hydra.job.num = config.hydra.job.id = number
        with translated_errors():
            subfolder = str(OmegaConf.select(config, "hydra.sweep.subdir"))
        return Composed.of(config, config.hydra), subfolder

    def compose_alone(self, overrides: Sequence[str]) -> tuple[Composed, Destination]:
        config = self.load(overrides)
        return Composed.of(config, config.hydra), _destination(
            config, overrides, RUN_DIR, SWEEP_DIR
        )

    def sweep_destination(self, overrides: Sequence[str]) -> Destination:
        return _destination(self.load(overrides, RunMode.MULTIRUN), overrides, SWEEP_DIR, RUN_DIR)

    def print_completion_script(self, words: Sequence[str]) -> None:
        with translated_errors():
            self.hydra.shell_completion(PRIMARY, list(words))

    def sweeps_over(self, overrides: Sequence[str]) -> bool:
        return any(override.is_sweep_override() for override in self.parse(overrides))

    def expand(self, overrides: Sequence[str]) -> list[list[str]]:
        """The overrides of each job of a grid."""
        parsed = self.parse(overrides)
        size = 1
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
            return grid_of(parsed)

    def parse(self, overrides: Sequence[str]) -> list[Any]:
        with translated_errors():
            return OverridesParser.create(self.hydra.config_loader).parse_overrides(list(overrides))


def _destination(config: DictConfig, overrides: Sequence[str], key: str, other: str) -> Destination:
    """The folder that `key` names. If the user gave only the `other` key, they meant that one."""
    given = {key_of(override) for override in overrides}
    if other in given and key not in given:
        key = other
    with translated_errors():
        folder = Path(str(OmegaConf.select(config, key, throw_on_missing=True)))
    return Destination(folder.expanduser(), is_default=key not in given)


def _resolved(value: Any) -> Any:
    return OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value
