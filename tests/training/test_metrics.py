"""Losses and scores, against scikit-learn's and torch's."""

import numpy as np
import pytest
import torch
from sklearn import metrics as reference

from gnnrun.results.statistics import class_counts, class_scores
from gnnrun.training import metrics
from gnnrun.training.objectives.classification import mean_loss


@pytest.mark.parametrize("classes", [2, 5])
def test_scores_equal_scikit_learns(classes):
    rng = np.random.default_rng(0)
    scores = np.tile(rng.normal(size=(40, classes)), (5, 1))  # With ties.
    labels, predicted = rng.integers(classes, size=200), scores.argmax(axis=1)
    truth = np.eye(classes, dtype=bool)[labels]
    counts = class_counts(metrics.confusion(predicted, labels, classes + 1), classes + 1)
    ours = metrics.f1_scores(counts) | metrics.ranking_scores(zip(scores.T, truth.T, strict=True))
    assert ours == pytest.approx(
        {
            "f1": reference.f1_score(labels, predicted, average="macro"),
            "micro_f1": reference.f1_score(labels, predicted, average="micro"),
            "auc": reference.roc_auc_score(truth, scores),
            "ap": reference.average_precision_score(truth, scores),
        }
    )
    by_class = np.array(list(class_scores(counts).values()))
    expected = reference.precision_recall_fscore_support(labels, predicted)
    np.testing.assert_allclose(by_class[:, :-1], expected)
    assert np.isnan(by_class[2, -1])


def test_the_loss_of_many_short_rows_equals_torchs():
    logits, labels, weights = torch.randn(10_000, 3), torch.randint(3, (10_000,)), torch.rand(3)
    expected = torch.nn.functional.cross_entropy(logits, labels, weights)
    torch.testing.assert_close(mean_loss(logits, labels, weights), expected, rtol=1e-4, atol=0)


def test_degree_buckets():
    is_right = np.array([True, False, True, False, True])
    assert metrics.by_degree(is_right, np.array([0, 1, 2, 3, 8])) == [
        (0, 1, 1),
        (1, 0, 1),
        (2, 1, 2),
        (8, 1, 1),
    ]
