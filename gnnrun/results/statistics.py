"""Summaries over seeds."""

from collections.abc import Sequence

import numpy as np

from gnnrun.config.metrics import METRICS
from gnnrun.results.records import ClassScore, Confusion, Run, Stat

SCORES = (
    *(f"{part}_{metric}" for metric in METRICS for part in ("test", "val")),
    "val_loss",
    "majority_acc",
)


def summarise(
    runs: Sequence[Run], classes: Sequence[str]
) -> tuple[dict[str, Stat], list[ClassScore]]:
    samples = {name: [getattr(run, name) for run in runs] for name in SCORES}
    samples |= {f"baseline_{name}": [run.baseline.get(name) for run in runs] for name in METRICS}
    summary = {}
    for name, sample in samples.items():
        if values := [value for value in sample if value is not None]:
            std = float(np.std(values, ddof=1)) if len(values) > 1 else 0.0
            summary[name] = Stat(float(np.mean(values)), std, len(values))
    if not runs or not (runs[0].confusion or runs[0].by_label):
        return summary, []
    # Like macro-F1, a class's scores cover the runs in which it is present or predicted.
    counts = [
        np.array(run.by_label, float).T
        if run.by_label
        else class_counts(run.confusion, len(classes))
        for run in runs
    ]
    by_run = np.array([list(class_scores(each).values()) for each in counts])
    counted = np.isfinite(by_run).sum(axis=0)
    means = np.nansum(by_run, axis=0) / np.maximum(1, counted)  # [score, class]
    rows = zip(classes, means.T.tolist(), strict=True)
    return summary, [ClassScore(name, *row) for name, row in rows]


def class_counts(confusion: Confusion, classes: int) -> np.ndarray:
    """[3, classes]: the nodes that are right, that are predicted, and that are of each class."""
    truth, predicted, nodes = np.array(confusion).T
    hits = np.bincount(truth, nodes * (truth == predicted), classes)
    return np.array(
        [hits, np.bincount(predicted, nodes, classes), np.bincount(truth, nodes, classes)]
    )


def class_scores(counts: np.ndarray) -> dict[str, np.ndarray]:
    """Precision, recall, F1 and support. NaN for a class that is neither present nor predicted."""
    hits, claimed, support = counts
    hits = np.where(support + claimed > 0, hits, np.nan)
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
