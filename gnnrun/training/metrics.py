"""Scores from logits and labels."""

import sys
from collections.abc import Collection

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.errors import GnnrunError
from gnnrun.results.records import Confusion, DegreeBucket
from gnnrun.results.statistics import class_scores
from gnnrun.training.readings import Pending, Reading, read_together


def score(
    logits: Tensor, labels: Tensor, extra: Collection[str] = (), class_weights: Tensor | None = None
) -> dict[str, float]:
    """`loss` and `acc`, and of `f1` and `auc` those in `extra` that these labels define."""
    return read_together(pending_score(logits, labels, extra, class_weights))


def pending_score(
    logits: Tensor, labels: Tensor, extra: Collection[str], class_weights: Tensor | None
) -> dict[str, Reading]:
    """Like `score`, but the loss and the accuracy are still on the device."""
    scores: dict[str, Reading] = {
        "loss": Pending(mean_loss(logits, labels, class_weights)),
        "acc": Pending((predictions(logits) == labels).sum(), len(labels)),
    }
    if "f1" in extra:
        per_class = class_scores(confusion(logits, labels), logits.shape[1])
        scores["f1"] = float(np.nanmean(per_class["f1"]))
    if "auc" in extra and len(present := labels.unique().tolist()) > 1:
        truth, chances = labels.cpu().numpy(), logits.cpu().double().log_softmax(dim=1).numpy()
        scores["auc"] = float(np.mean([_auc(chances[:, c], truth == c) for c in present]))
    return scores


def mean_loss(logits: Tensor, labels: Tensor, class_weights: Tensor | None) -> Tensor:
    if logits.is_cpu and logits.shape[1] < 16 and len(logits) >= 10_000:
        # Short rows do not vectorise: with the classes first, softmax is five times faster.
        logits, labels = logits.T[None], labels[None]
    return F.cross_entropy(logits.float(), labels, class_weights)


def predictions(logits: Tensor) -> Tensor:
    return logits.max(dim=1).indices  # Several times faster than argmax on short rows.


def confusion(logits: Tensor, labels: Tensor) -> Confusion:
    classes = logits.shape[1]
    cells, counts = torch.unique(labels * classes + predictions(logits), return_counts=True)
    return [
        (*divmod(cell, classes), n) for cell, n in zip(cells.tolist(), counts.tolist(), strict=True)
    ]


def by_degree(logits: Tensor, labels: Tensor, degrees: np.ndarray) -> list[DegreeBucket]:
    """Buckets start at 0, 1, 2, 4, 8, ..."""
    bucket = np.frexp(degrees)[1]
    correct = np.bincount(bucket, (predictions(logits) == labels).cpu().numpy())
    totals = np.bincount(bucket)
    return [(2**i // 2, int(correct[i]), int(totals[i])) for i in np.flatnonzero(totals).tolist()]


def ogb_accuracy(name: str, logits: Tensor, labels: Tensor) -> float:
    """The official score, from OGB's own Evaluator."""
    sys.modules.setdefault("outdated", None)  # type: ignore[arg-type]  # Stops its version checks.
    from ogb.nodeproppred import Evaluator

    try:
        evaluator = Evaluator(name)
    except ValueError as error:
        raise GnnrunError(f"OGB has no dataset {name}. Set dataset.name to OGB's name.") from error
    columns = {"y_true": labels, "y_pred": predictions(logits)}
    return float(evaluator.eval({key: value[:, None] for key, value in columns.items()})["acc"])


def _auc(scores: np.ndarray, positive: np.ndarray) -> float:
    """The chance that a positive outscores a negative, with ties as half."""
    negatives, positives = np.sort(scores[~positive]), scores[positive]
    beaten = negatives.searchsorted(positives, "left") + negatives.searchsorted(positives, "right")
    return float(beaten.mean() / 2 / len(negatives))
