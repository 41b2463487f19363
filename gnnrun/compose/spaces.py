"""What a search ranges over, and refusing a search that would mislead.

A space gives each of its keys a range in Hydra's sweep grammar, or one value for all trials.
"""

import inspect
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import yaml
from hydra.core.override_parser.types import IntervalSweep, Override, RangeSweep
from omegaconf import DictConfig

from gnnrun.compose.catalog import Catalog
from gnnrun.compose.composer import Composed, Composer, count_values
from gnnrun.compose.hydra_internals import translated_errors
from gnnrun.config.keys import key_of
from gnnrun.errors import GnnrunError
from gnnrun.named_classes import import_target

MODEL_KEYS = {"model", "model._target_", "model.name", "experiment"}
PROBLEM_KEYS = {  # They choose the data, the scored nodes or the score, as do all of `split.*`.
    *("dataset", "split", "seed", "runs", "metric"),
    *(f"dataset.{key}" for key in ("_target_", "name", "path", "nodes", "label", "split", "seed")),
}
CLASS_ARGUMENTS = {
    "model.layers": "num_layers",
    "model.hidden": "hidden_channels",
    "model.dropout": "dropout",
}
SAMPLED_DEPTHS = "range(2, 3)"  # Each further hop multiplies the nodes of a batch.

Space = dict[str, str]


@dataclass(frozen=True)
class Interval:
    """It includes both ends, and holds whole numbers if they are."""

    low: float
    high: float
    step: float | None = None
    is_log: bool = False


Dimension = Interval | list[str]


def configured_params(config: DictConfig) -> list[str]:
    """The overrides that a config file gives the sweeper."""
    return [f"{key}={value}" for key, value in (config.hydra.sweeper.get("params") or {}).items()]


def model_space(catalog: Catalog, composed: Composed) -> Space:
    """The space of the model's family and what its own file declares, less what was typed."""
    model = composed.settings["model"]
    family = "_network" if "residual" in model and "_target_" not in model else "default"
    named = [composed.choices["model"], model.get("name")]
    name = next((each for each in named if each in catalog.options("space")), family)
    space = _read_space(catalog, name)
    if "_target_" in model and name == "default":
        taken = inspect.signature(import_target(model["_target_"], "model")).parameters
        space |= {key: None for key, argument in CLASS_ARGUMENTS.items() if argument not in taken}
        if "num_layers" in model:
            space["model.layers"] = None
    fanouts = composed.settings["sampler"].get("fanouts")
    if fanouts is not None:
        depths = None if isinstance(fanouts, list) else SAMPLED_DEPTHS  # A list fixes the depth.
        space |= {key: depths for key in ("model.layers", "model.steps") if space.get(key)}
    if composed.choices["experiment"]:  # How long it trains is part of its protocol.
        space |= {"trainer.epochs": None, "stopping.patience": None}
    if composed.settings["stopping"].get("name") != "patience":
        space["stopping.patience"] = None
    space |= composed.space
    kept = {key: value for key, value in space.items() if key not in composed.typed}
    return {key: _as_text(key, value) for key, value in kept.items() if value is not None}


def _read_space(catalog: Catalog, name: str) -> dict[str, Any]:
    paths = (folder / "space" / f"{name}.yaml" for folder in catalog.folders)
    path = next((each for each in paths if each.exists()), None)
    with translated_errors():
        own = yaml.safe_load(path.read_bytes()) if path else None
    if not isinstance(own, dict):
        raise GnnrunError(f"space/{name}.yaml is missing, or has no lines of KEY: RANGE. Write it.")
    space: dict[str, Any] = {}
    for base in own.pop("defaults", []):
        space |= _read_space(catalog, base)
    return space | own


def _as_text(key: str, value: Any) -> str:
    if isinstance(value, dict):
        raise GnnrunError(f"A space takes whole keys, so write {key}.NAME: RANGE for each setting.")
    if isinstance(value, list):
        return f"choice({', '.join(_as_value(each) for each in value)})"
    return _as_value(value)


def _as_value(value: Any) -> str:
    return _lower_flag("null" if value is None else str(value))


def _lower_flag(text: str) -> str:
    return text.lower() if text in ("True", "False") else text


def dimensions_of(composer: Composer, words: Sequence[str]) -> dict[str, Dimension]:
    """The ranges among the overrides, by key."""
    given = {key_of(str(each.input_line)): each for each in composer.parse(words)}
    swept = {key: each for key, each in given.items() if each.is_sweep_override()}
    _require_one_problem(swept)
    return {key: _dimension(override) for key, override in swept.items()}


def _dimension(override: Override) -> Dimension:
    sweep = override.value()
    if isinstance(sweep, IntervalSweep):
        assert sweep.start is not None and sweep.end is not None
        found = Interval(sweep.start, sweep.end, is_log="log" in sweep.tags)
    elif isinstance(sweep, RangeSweep):
        assert sweep.start is not None and sweep.stop is not None
        steps = math.floor((sweep.stop - sweep.start) / sweep.step + 1e-9) if sweep.step else 0
        last = round(sweep.start + steps * sweep.step, 12)
        found = Interval(sweep.start, last, sweep.step)
    else:
        return [_lower_flag(text) for text in override.sweep_string_iterator()]
    if found.low >= found.high or (found.is_log and found.low <= 0):
        raise GnnrunError(
            f"{override.input_line} is no range to search. Give its lower end first, and keep "
            "that above 0 on a log scale."
        )
    return found


def _require_one_problem(swept: Mapping[str, Override]) -> None:
    for key, override in swept.items():
        if key in MODEL_KEYS:
            raise GnnrunError(
                f"A search tunes one model, and {override.input_line} names several. To give each "
                "a search of its own, list them with commas in gnnrun tune."
            )
        if key in PROBLEM_KEYS or key.startswith("split."):
            raise GnnrunError(
                f"A search would pick the easiest dataset, split or seed, or the luckiest score, "
                f"from {override.input_line}. Search each on its own."
            )


def require_enough_settings(composer: Composer, words: Sequence[str], trials: int) -> None:
    """Refuse lists with fewer combinations than trials, which the search could only repeat."""
    swept = [override for override in composer.parse(words) if override.is_sweep_override()]
    settings = math.prod(_drawable_values(override, trials) for override in swept)
    if swept and settings < trials:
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
    return count + 1 if override.is_range_sweep() else count  # A search includes a range's end.
