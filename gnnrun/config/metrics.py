"""The scores that there are, and which of them each task defines."""

from dataclasses import dataclass
from typing import Literal

Task = Literal["classification", "multilabel", "regression"]
MetricName = Literal["acc", "f1", "micro_f1", "auc", "ap", "r2", "mae", "rmse"]
Monitor = Literal[
    "val_loss", "val_acc", "val_f1", "val_micro_f1", "val_auc", "val_ap",
    "val_r2", "val_mae", "val_rmse",
]  # fmt: skip


@dataclass(frozen=True)
class Metric:
    title: str
    is_share: bool = True  # It lies between 0 and 1, and is shown in percent.
    is_error: bool = False  # Lower is better.


METRICS = {
    "acc": Metric("accuracy"),
    "f1": Metric("macro-F1"),
    "micro_f1": Metric("micro-F1"),
    "auc": Metric("ROC-AUC"),
    "ap": Metric("average precision"),
    "r2": Metric("R²", is_share=False),
    "mae": Metric("MAE", is_share=False, is_error=True),
    "rmse": Metric("RMSE", is_share=False, is_error=True),
}
TASK_METRICS = {  # The first of each is its default.
    "classification": ("acc", "f1", "micro_f1", "auc", "ap"),
    "multilabel": ("micro_f1", "f1", "ap", "auc"),
    "regression": ("r2", "mae", "rmse"),
}


def as_gain(score: str, value: float) -> float:
    """The value of a score such as val_mae or val_loss, with a sign that makes higher better."""
    metric = METRICS.get(score.partition("_")[2])
    return -value if metric is None or metric.is_error else value
