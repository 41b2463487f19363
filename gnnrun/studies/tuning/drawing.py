"""The settings of the next trials, from Optuna's tree-structured Parzen estimator."""

import math
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.exceptions import ExperimentalWarning
from optuna.samplers import QMCSampler, TPESampler
from optuna.trial import FrozenTrial, TrialState, create_trial

from gnnrun.compose.spaces import Dimension, Interval
from gnnrun.results.identity import typed_settings
from gnnrun.studies.tuning.pruning import Trial

SPREAD_TRIALS = 12  # So many cover the space evenly, before the estimator has enough to go by.
# The first trials of `tune`, alike for all models and datasets. Nothing can prune those, so they
# are narrow. They are also usual settings, so they set hurdles that mean something.
STARTS = {
    "optimizer.lr": ("0.01", "0.02", "0.005", "0.015"),
    "optimizer.weight_decay": ("0.0005", "1e-06", "5e-05", "1e-05"),
    "model.layers": ("2", "4", "3", "8"),
    "model.hidden": ("64", "64", "64", "32"),
    "model.dropout": ("0.5", "0.6", "0.7", "0.2"),
    "model.norm": ("none", "batch", "none", "layer"),
    "model.residual": ("false", "linear", "false", "linear"),
    "model.head": ("false", "true", "true", "true"),
}


def draw(
    dimensions: Mapping[str, Dimension], earlier: Sequence[Trial], count: int, seed: int
) -> list[dict[str, str]]:
    """The result depends on the arguments alone, so a search needs no stored sampler."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    distributions = {key: _distribution(dimension) for key, dimension in dimensions.items()}
    if len(earlier) < SPREAD_TRIALS:
        with warnings.catch_warnings(action="ignore", category=ExperimentalWarning):
            study = optuna.create_study(sampler=QMCSampler(scramble=True, seed=seed))
        for _ in range(1 + len(earlier)):  # The Sobol sequence starts at the second question.
            study.ask(distributions)
    else:
        own_seed = int(np.random.default_rng([seed, len(earlier)]).integers(2**32))
        sampler = TPESampler(seed=own_seed, n_startup_trials=1, multivariate=True)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        study.add_trials(_as_told(trial, distributions) for trial in earlier)
    asked = [study.ask(distributions).params for _ in range(count)]
    return [{key: str(params[key]) for key in dimensions} for params in asked]


def starting_settings(number: int, dimensions: Mapping[str, Dimension]) -> dict[str, str]:
    """Those of the trial's `STARTS` that lie in the space."""
    starts = {key: values[number] for key, values in STARTS.items() if number < len(values)}
    return {key: text for key, text in starts.items() if _holds(dimensions.get(key, []), text)}


def _holds(dimension: Dimension, text: str) -> bool:
    if not isinstance(dimension, Interval):
        return text in dimension
    is_number = text[0].isdigit() and (text.isdigit() or isinstance(dimension.low, float))
    return is_number and dimension.step is None and dimension.low <= float(text) <= dimension.high


def rounded(settings: Mapping[str, str], dimensions: Mapping[str, Dimension]) -> dict[str, str]:
    """With about three digits, so that a paper can print the exact values."""
    short = dict(settings)
    for key, interval in dimensions.items():
        if isinstance(interval, Interval) and isinstance(interval.low, float) and not interval.step:
            value = float(settings[key])
            scale = interval.high - interval.low
            if interval.is_log:
                scale = min(scale, value)
            value = round(value, 2 - math.floor(math.log10(scale)))
            short[key] = str(min(max(value, interval.low), interval.high))
    return short


def _distribution(dimension: Dimension) -> BaseDistribution:
    if not isinstance(dimension, Interval):
        return CategoricalDistribution(dimension)
    low, high, step = dimension.low, dimension.high, dimension.step
    if isinstance(low, int) and isinstance(high, int):
        return IntDistribution(low, high, log=dimension.is_log, step=int(step or 1))
    return FloatDistribution(low, high, log=dimension.is_log, step=step)


def _as_told(trial: Trial, distributions: dict[str, BaseDistribution]) -> FrozenTrial:
    """A failed trial counts as the worst, so that the search moves away from it."""
    typed = typed_settings(trial.result)
    try:
        return create_trial(
            state=TrialState.PRUNED if trial.gain is None else TrialState.COMPLETE,
            value=trial.gain,
            params={key: _value(typed[key], each) for key, each in distributions.items()},
            distributions=distributions,
            intermediate_values=trial.marks if trial.is_pruned else {},
        )
    except (KeyError, ValueError):  # A config file's space has been edited since that trial.
        return create_trial(state=TrialState.FAIL)


def _value(text: str, distribution: BaseDistribution) -> object:
    if isinstance(distribution, CategoricalDistribution):
        choices = {str(each).strip("'\"").lower(): each for each in distribution.choices}
        return choices[text.strip("'\"").lower()]
    return int(text) if isinstance(distribution, IntDistribution) else float(text)
