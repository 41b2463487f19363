"""Losses and scores, against scikit-learn's and torch's."""

import numpy as np
import pytest
import torch
from sklearn import metrics as reference

from gnnrun.results.statistics import class_scores
from gnnrun.training import metrics


@pytest.mark.parametrize("classes", [2, 5])
def test_scores_equal_scikit_learns(classes):
    generator = torch.Generator().manual_seed(0)
    logits = torch.randn(40, classes, generator=generator).repeat(5, 1)  # With ties.
    labels = torch.randint(classes, (200,), generator=generator)
    scores, chances, predicted = (
        metrics.score(logits, labels, ["f1", "auc"]),
        logits.double().softmax(1),
        logits.argmax(1),
    )
    assert scores["f1"] == pytest.approx(reference.f1_score(labels, predicted, average="macro"))
    assert scores["auc"] == pytest.approx(
        reference.roc_auc_score(
            labels, chances[:, 1] if classes == 2 else chances, multi_class="ovr"
        )
    )
    ours = np.array(list(class_scores(metrics.confusion(logits, labels), classes + 1).values()))
    np.testing.assert_allclose(
        ours[:, :-1], reference.precision_recall_fscore_support(labels, predicted)
    )
    assert np.isnan(ours[2, -1])


def test_the_loss_of_many_short_rows_equals_torchs():
    logits, labels, weights = torch.randn(10_000, 3), torch.randint(3, (10_000,)), torch.rand(3)
    expected = torch.nn.functional.cross_entropy(logits, labels, weights)
    torch.testing.assert_close(
        metrics.mean_loss(logits, labels, weights), expected, rtol=1e-4, atol=0
    )


def test_degree_buckets():
    logits, labels = torch.eye(2)[[0, 0, 0, 0, 0]], torch.tensor([0, 1, 0, 1, 0])
    assert metrics.by_degree(logits, labels, np.array([0, 1, 2, 3, 8])) == [
        (0, 1, 1),
        (1, 0, 1),
        (2, 1, 2),
        (8, 1, 1),
    ]
