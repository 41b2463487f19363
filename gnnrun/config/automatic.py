"""Turning `auto` into values, for the settings whose defaults depend on the task and the labels."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from gnnrun.config.schema import Config
from gnnrun.config.training import MonitoredStopping

# Dropout shifts a network's outputs, which harms an amount far more than the order of classes.
DROPOUT = {"classification": 0.5, "multilabel": 0.5, "regression": 0.2}


def automatic_dropouts(model: Mapping[str, Any]) -> list[str]:
    """The keys of a model's settings that are `dropout: auto`, or that copy it."""
    is_own_class = "_target_" in model
    return [
        k for k, value in model.items() if "dropout" in k and value == "auto" and not is_own_class
    ]


def with_dropout(model: Mapping[str, Any], task: str) -> dict[str, Any]:
    return {**model, **dict.fromkeys(automatic_dropouts(model), DROPOUT[task])}


def with_scoring(config: Config, usual_metric: str, usual_monitor: str, calibrates: bool) -> Config:
    """What the user set wins. A metric or a monitor that is not set follows the other."""
    metric: Any = config.metric
    monitor: Any = (
        config.stopping.monitor if isinstance(config.stopping, MonitoredStopping) else None
    )
    if monitor == "auto":
        monitor = usual_monitor if metric == "auto" else f"val_{metric}"
    if metric == "auto":
        metric = usual_metric if monitor in (None, "val_loss") else monitor.removeprefix("val_")
    changes: dict[str, Any] = {"metric": metric}
    if isinstance(config.stopping, MonitoredStopping):
        changes["stopping"] = replace(config.stopping, monitor=monitor)
    if config.calibrate == "auto":
        changes["calibrate"] = calibrates
    return replace(config, **changes)
