"""When each stopping rule stops, and which epoch it keeps."""

import pytest
from helpers import configure

from gnnrun.training.stopping import PENALISED_LOSS, Rule, Stopping


@pytest.mark.parametrize(
    ("overrides", "losses", "accuracies", "kept", "stopped"),
    [
        ("stopping.patience=2", [3, 2, 2, 2, 1], [0] * 5, 2, 4),
        ("stopping=none stopping.monitor=val_acc", [1] * 5, [1, 3, 3, 2, 1], 2, None),
        ("stopping=shchur2018 stopping.patience=2", [3, 2, 2, 4, 4, 1], [0] * 6, 3, 5),
        ("stopping=kipf2017", list(range(20)), [0] * 20, None, 12),
        ("stopping=kipf2017", [100, 100, *[5] * 9, 6, 6, 6], [0] * 14, None, 13),
        (
            "stopping=velickovic2018 stopping.patience=2",
            [3, 2, 4, 1, 5, 5],
            [1, 1, 2, 0, 0, 0],
            2,
            6,
        ),
        (
            "stopping=velickovic2018 stopping.patience=2 stopping.select=val_acc",
            [3, 2, 1, 0],
            [1, 1, 0, 0],
            2,
            4,
        ),
        (
            "stopping=velickovic2018 stopping.patience=2 stopping.select=val_loss",
            [1, 2, 2, 2],
            [1, 2, 0, 0],
            1,
            4,
        ),
    ],
)
def test_stopping_rules(overrides, losses, accuracies, kept, stopped):
    rule, state, best = Rule.of(configure(*overrides.split()).stopping), Stopping(), None
    for epoch, (loss, accuracy) in enumerate(zip(losses, accuracies, strict=True), start=1):
        if state.update(rule, epoch, {"val_loss": loss, PENALISED_LOSS: loss, "val_acc": accuracy}):
            best = epoch
        if state.stopped:
            break
    assert (best, epoch if state.stopped else None) == (kept, stopped)
