"""Summaries over seeds."""

from collections.abc import Sequence

import numpy as np

from gnnrun.results.records import METRIC_NAMES, ClassScore, Confusion, Run, Stat

SCORES = (
    *(f"{part}_{metric}" for metric in METRIC_NAMES for part in ("test", "val")),
    "val_loss",
    "majority_acc",
)


def summarise(
    runs: Sequence[Run], classes: Sequence[str]
) -> tuple[dict[str, Stat], list[ClassScore]]:
    summary = {}
    for name in SCORES:
        values = [getattr(run, name) for run in runs if getattr(run, name) is not None]
        if values:
            std = float(np.std(values, ddof=1)) if len(values) > 1 else 0.0
            summary[name] = Stat(float(np.mean(values)), std, len(values))
    if not runs:
        return summary, []
    # Like macro-F1, a class's scores cover the runs in which it is present or predicted.
    by_run = np.array([list(class_scores(run.confusion, len(classes)).values()) for run in runs])
    counted = np.isfinite(by_run).sum(axis=0)
    means = np.nansum(by_run, axis=0) / np.maximum(1, counted)  # [score, class]
    rows = zip(classes, means.T.tolist(), strict=True)
    return summary, [ClassScore(name, *row) for name, row in rows]


def class_scores(confusion: Confusion, classes: int) -> dict[str, np.ndarray]:
    """Precision, recall, F1 and support. NaN for a class that is neither present nor predicted."""
    truth, predicted, nodes = np.array(confusion).T
    hits = np.bincount(truth, nodes * (truth == predicted), classes)
    support = np.bincount(truth, nodes, classes)
    claimed = np.bincount(predicted, nodes, classes)
    hits[support + claimed == 0] = np.nan
    return {
        "precision": hits / np.maximum(claimed, 1),
        "recall": hits / np.maximum(support, 1),
        "f1": 2 * hits / np.maximum(support + claimed, 1),
        "support": support,
    }


def independent_scores(runs: Sequence[Run], name: str) -> dict[object, float]:
    """One score per split where splits vary, as runs on one split are not independent; otherwise
    one per seed. Two jobs' scores pair up by their keys."""
    by_split: dict[object, list[float]] = {}
    for run in runs:
        by_split.setdefault(run.split, []).append(getattr(run, name))
    if len(by_split) > 1:
        return {split: float(np.mean(values)) for split, values in by_split.items()}
    return {(run.split, run.seed): getattr(run, name) for run in runs}


def what_varies(runs: Sequence[Run]) -> str:
    splits = len({run.split for run in runs})
    return "seeds" if splits <= 1 else "seeds and splits"
