"""Turning `auto` into values for `metric`, `stopping.monitor` and `calibrate`."""

from dataclasses import replace
from typing import Any

from gnnrun.config.schema import Config
from gnnrun.config.training import MonitoredStopping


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
