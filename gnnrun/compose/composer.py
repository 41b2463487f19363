"""Overrides -> settings, through Hydra's composition."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Override
from hydra.errors import MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from gnnrun.compose.catalog import GROUPS, Catalog
from gnnrun.compose.hydra_internals import HydraEngine, grid_of, translated_errors
from gnnrun.compose.overrides import as_typed, for_hydra
from gnnrun.compose.resolvers import register_resolvers
from gnnrun.config.keys import key_of
from gnnrun.config.validation import Settings
from gnnrun.errors import GnnrunError
from gnnrun.execution.workspace import Destination

MOST_JOBS = 100_000
RUN_DIR = "hydra.run.dir"
SWEEP_DIR = "hydra.sweep.dir"


@dataclass(frozen=True)
class Composed:
    settings: Settings
    overrides: list[str]
    choices: dict[str, str]  # The option chosen for each group.
    space: dict[str, Any]  # What the model's file declares for a search.

    @property
    def typed(self) -> set[str]:
        """The keys that the command gave."""
        return {key_of(override) for override in self.overrides}

    @classmethod
    def of(cls, config: DictConfig, hydra: Any) -> "Composed":
        register_resolvers()
        with translated_errors():
            keys = [str(key) for key in config if key not in ("hydra", "recipe")]
            settings = {key: _resolved(config[key]) for key in keys}
        model = settings.get("model")
        has_space = isinstance(model, dict) and isinstance(model.get("space"), dict)
        space = settings["model"].pop("space") if has_space else {}
        return cls(settings, as_typed(hydra.overrides.task), dict(hydra.runtime.choices), space)


class Composer:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.engine = HydraEngine(catalog.folders)
        register_resolvers()

    def load(self, overrides: Sequence[str], mode: RunMode = RunMode.RUN) -> DictConfig:
        """Hydra's config, unresolved. `overrides` have been through `quote_text`."""
        with translated_errors():
            try:
                return self.engine.compose(for_hydra(overrides, GROUPS), mode)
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
        config.hydra.job.num = number
        config.hydra.job.id = number
        with translated_errors():
            subfolder = str(OmegaConf.select(config, "hydra.sweep.subdir"))
        return Composed.of(config, config.hydra), subfolder

    def compose_alone(self, overrides: Sequence[str]) -> tuple[Composed, Destination]:
        config = self.load(overrides)
        composed = Composed.of(config, config.hydra)
        return composed, _destination(config, overrides, RUN_DIR, SWEEP_DIR)

    def sweep_destination(self, overrides: Sequence[str]) -> Destination:
        return _destination(self.load(overrides, RunMode.MULTIRUN), overrides, SWEEP_DIR, RUN_DIR)

    def print_completion_script(self, words: Sequence[str]) -> None:
        with translated_errors():
            self.engine.print_completion_script(words)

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
                size *= count_values(override, most=MOST_JOBS + 1)
            if not 0 < size <= MOST_JOBS:
                raise GnnrunError(
                    f"A sweep needs 1 to {MOST_JOBS:,} jobs. Check its lists and ranges."
                )
            return grid_of(parsed)

    def parse(self, overrides: Sequence[str]) -> list[Override]:
        with translated_errors():
            return self.engine.parse(overrides)


def count_values(override: Override, most: int) -> int:
    """The number of values in a list or range. Counting stops at `most`, as a range may be huge."""
    return len(list(itertools.islice(override.sweep_iterator(), most)))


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
