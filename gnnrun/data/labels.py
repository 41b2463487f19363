"""What is to be predicted: one class, several labels or an amount for each node."""

from dataclasses import dataclass

import numpy as np

from gnnrun.data.graph import UNLABELLED
from gnnrun.errors import GnnrunError

FEW_CODES, MOST_DOUBTFUL, MANY_CODES = 20, 200, 1000
FEW_AMOUNTS, NODES_PER_CLASS = 10, 5


@dataclass(frozen=True)
class Labels:
    """The fields of a `Graph` that describe its task."""

    task: str
    labels: np.ndarray
    classes: list[str]
    values: np.ndarray | None = None


def amounts(values: np.ndarray, name: str) -> Labels:
    """NaN marks a node to predict."""
    labels = np.where(np.isnan(values), UNLABELLED, 0)
    return Labels("regression", labels, [name], np.nan_to_num(values.astype(np.float64))[:, None])


def flags(matrix: np.ndarray, is_labelled: np.ndarray, names: list[str]) -> Labels:
    labels = np.where(is_labelled, 0, UNLABELLED)
    return Labels("multilabel", labels, names, (matrix > 0) & is_labelled[:, None])


def task_of_numbers(known: np.ndarray, most_codes: float, where: str) -> str:
    """Whether numbers are classes or amounts. Up to `most_codes` that count up from 0 or 1 are
    classes, and whole numbers that could be either are asked about."""
    distinct = np.unique(known)
    if len(distinct) <= FEW_AMOUNTS:
        return "classification"
    if (distinct % 1).any():
        return "regression"
    count_up = distinct[0] in (0, 1) and np.ptp(distinct) + 1 == len(distinct)
    recur = NODES_PER_CLASS * len(distinct) <= len(known)
    if count_up and (len(distinct) <= most_codes or (recur and len(distinct) > MANY_CODES)):
        return "classification"
    if not recur and len(distinct) > MOST_DOUBTFUL:
        return "regression"
    raise GnnrunError(
        f"{where} has {len(distinct):,} different whole numbers, from {distinct[0]:,.0f} to "
        f"{distinct[-1]:,.0f}. Set dataset.task=classification if they are classes, or "
        "dataset.task=regression if they are amounts."
    )


def from_array(y: np.ndarray, task: str) -> Labels:
    """Negative classes, and NaN, mark nodes to predict."""
    if y.ndim == 2 and y.shape[1] == 1:
        y = y[:, 0]
    if y.ndim == 2 and y.dtype.kind in "biuf" and task != "regression":
        return _from_matrix(y, task)
    if y.ndim != 1 or task == "multilabel" or (task == "regression" and y.dtype.kind == "U"):
        raise GnnrunError(
            f"The labels are {y.dtype} of shape {y.shape}, which does not suit "
            f"dataset.task={task}. Give one class, one amount or one row of 0 and 1 for each node."
        )
    if task == "auto" and y.dtype.kind in "iuf":
        known = y[np.isfinite(y)]
        if (known % 1).any():
            task = "regression"
        elif y.dtype.kind == "f" and len(np.unique(known[known < 0])) > 1:
            raise GnnrunError(
                "The labels are whole numbers, and several are negative. Set "
                "dataset.task=regression for amounts, or dataset.task=classification if negative "
                "ones mark nodes to predict."
            )
        else:  # An array of integers that count up is how classes are given.
            most_codes = FEW_CODES if y.dtype.kind == "f" and known.min() > 0 else np.inf
            task = task_of_numbers(known[known >= 0], most_codes, "The array of labels")
    if task != "regression":
        return Labels("classification", *number_labels(y))
    if np.isinf(y).any():
        raise GnnrunError("Some labels are infinite. Correct them, or make them NaN.")
    return amounts(y.astype(np.float64), "y")


def _from_matrix(y: np.ndarray, task: str) -> Labels:
    is_labelled = np.asarray(np.isin(y, (0, 1)).all(axis=1))
    if not (np.isnan(y) | (y < 0))[~is_labelled].all():
        raise GnnrunError(
            f"The labels have shape {y.shape}, and node {is_labelled.argmin()}'s row is not all 0 "
            "and 1. Give one amount for each node, or flags, with a row of NaN for no labels."
        )
    is_one_hot = (y[is_labelled].sum(axis=1) == 1).all()
    if task == "classification" and not is_one_hot:
        raise GnnrunError("Some nodes have no label or several. Set dataset.task=multilabel.")
    if is_one_hot and task != "multilabel":
        classes = np.where(is_labelled, np.nan_to_num(y).argmax(axis=1), UNLABELLED)
        return Labels("classification", *number_labels(classes))
    return flags(y, is_labelled, [str(index) for index in range(y.shape[1])])


def number_labels(labels: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Class numbers -> indices and names. Negative and NaN labels mark unlabelled nodes."""
    known = labels != "" if labels.dtype.kind == "U" else labels >= 0
    values, indices = np.unique(labels[known], return_inverse=True)
    if values.dtype.kind == "f":
        if (values % 1 != 0).any():
            raise GnnrunError("The labels are continuous numbers. Set dataset.task=regression.")
        values = values.astype(np.int64)
    numbered = np.full(len(labels), UNLABELLED)
    numbered[known] = indices
    return numbered, [str(value) for value in values]
