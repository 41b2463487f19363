"""Choosing what a search ranges over, and refusing a search that would mislead."""

import math
from collections.abc import Sequence

import yaml
from hydra.core.override_parser.types import Override
from omegaconf import DictConfig

from gnnrun.compose.composer import Composer, count_values
from gnnrun.config.keys import key_of
from gnnrun.errors import GnnrunError

MODEL_KEYS = {"model", "model._target_", "model.name", "experiment"}
PROBLEM_KEYS = {  # They choose the data or the scored nodes, as do all of `split.*`.
    *("dataset", "split", "seed", "runs"),
    *(f"dataset.{key}" for key in ("_target_", "name", "path", "nodes", "label", "split", "seed")),
}


def configured_params(config: DictConfig) -> list[str]:
    """The overrides that a config file gives the sweeper."""
    return [f"{key}={value}" for key, value in (config.hydra.sweeper.get("params") or {}).items()]


def search_space(composer: Composer, config: DictConfig, overrides: Sequence[str]) -> list[str]:
    """Overrides for the model's ready-made space, without the keys that the user fixed. Empty if
    the user gave a space of their own."""
    params = configured_params(config)
    given = {each.key_or_group: each for each in composer.parse([*params, *overrides])}
    swept = {key: each for key, each in given.items() if each.is_sweep_override()}
    _require_one_problem(swept)
    _require_enough_settings(list(swept.values()), config.hydra.sweeper)
    if swept or params:
        return []
    spaces = composer.catalog.options("space")
    names = (config.hydra.runtime.choices["model"], config.model.name, "default")
    path = next(spaces[name] for name in names if name in spaces)
    space = yaml.safe_load(path.read_bytes())
    fixed = {key_of(override) for override in overrides}
    return [f"{key}={value}" for key, value in space.items() if key not in fixed]


def _require_one_problem(swept: dict[str, Override]) -> None:
    for key, override in swept.items():
        if key in MODEL_KEYS:
            raise GnnrunError(
                f"A search tunes one model, and {override.input_line} names several. Search each "
                "on its own, or remove search= to compare them as they are."
            )
        if key in PROBLEM_KEYS or key.startswith("split."):
            raise GnnrunError(
                f"A search would pick the easiest dataset, split or seed, or the luckiest score, "
                f"from {override.input_line}. Search each on its own."
            )


def _require_enough_settings(swept: Sequence[Override], sweeper: DictConfig) -> None:
    """Refuse lists with fewer combinations than trials, which the search could only repeat."""
    trials = sweeper.get("n_trials")
    sampler = sweeper.get("sampler") or {}
    draws_each_once = "GridSampler" in sampler.get("_target_", "")
    has_more = sweeper.get("custom_search_space") or sweeper.get("search_space")
    if not swept or not trials or draws_each_once or has_more:
        return
    settings = math.prod(_drawable_values(override, trials) for override in swept)
    if settings < trials:
        lists = " ".join(str(override.input_line) for override in swept)
        raise GnnrunError(
            f"{lists} gives only {settings} settings, which {trials} trials would repeat while "
            "tuning nothing else. Remove search= to try each once, or also give a range, such "
            'as "optimizer.lr=tag(log,interval(1e-3,0.1))".'
        )


def _drawable_values(override: Override, most: int) -> int:
    if not override.is_discrete_sweep():
        return most
    count = count_values(override, most)
    return count + 1 if override.is_range_sweep() else count  # Optuna includes a range's end.
