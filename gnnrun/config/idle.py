"""Settings that other settings, or the data, leave with nothing to do.

They are pointed out and not refused, because a sweep or a search crosses them with those others.
"""

from collections.abc import Sequence

from gnnrun.config.keys import key_of
from gnnrun.config.models import (
    GatSettings,
    GinSettings,
    ModelSettings,
    NeighbourAttentionSettings,
    SkeletonSettings,
)
from gnnrun.config.schema import Config


def idle_notes(config: Config, overrides: Sequence[str], has_own_split: bool) -> list[str]:
    """A note for each of the `overrides` that changes nothing."""
    reasons = {f"model.{name}": why for name, why in _idle_in_model(config.model).items()}
    if has_own_split:
        reasons["split.redraw_test"] = "the dataset has a split of its own"
    keys = [key for key in map(key_of, overrides) if key in reasons]
    return [f"{key} has no effect, as {reasons[key]}" for key in keys]


def _idle_in_model(model: ModelSettings) -> dict[str, str]:
    if not isinstance(model, SkeletonSettings):
        return {}
    attends = isinstance(model, NeighbourAttentionSettings)
    if model.head:
        return {"output_heads": "model.head=true gives the outputs"} if attends else {}
    if model.layers > 1:
        return {}
    names = ["norm", "residual"]
    if attends:
        names.append("heads")
    if not isinstance(model, GinSettings):  # Its layer has a hidden layer inside.
        names += ["activation"] if model.pre_linear else ["activation", "hidden"]
    drops_values = isinstance(model, GatSettings) and model.original
    # A preset may copy the rate to the input.
    if not (model.pre_linear or drops_values or model.input_dropout == model.dropout):
        names.append("dropout")
    return dict.fromkeys(names, "a model of one layer has no hidden layer")
