"""The training loop: the weights that it keeps, what it records, and its options."""

from pathlib import Path

import numpy as np
import pandas
import pytest
from helpers import TINY, result_in


def test_the_best_weights_are_restored_and_history_is_whole(cli):
    cli(
        *TINY[:2],
        "stopping.patience=6",
        "trainer.eval_every=2",
        "scheduler=plateau",
        "scheduler.patience=1",
        "hydra.run.dir=run",
    )
    (run,), history = (
        result_in("run")["runs"],
        pandas.read_csv("run/seed-0/history.csv", index_col="epoch"),
    )
    assert run["best_epoch"] == history.val_loss.idxmin() == run["epochs"] - 6
    assert run["val_loss"] == pytest.approx(history.val_loss.min(), rel=1e-5)
    assert list(history) == ["train_loss", "train_acc", "val_loss", "val_acc", "lr"]
    assert history.val_acc.notna().tolist() == [False, True] * (run["epochs"] // 2)
    assert history.lr.iloc[-1] == pytest.approx(0.001)


def test_nan_is_a_failure_and_never_a_score(command):
    assert "diverged" in command(*TINY, "optimizer.lr=1e30", "hydra.run.dir=run", status=1)
    result = result_in("run")
    assert (result["runs"], result["summary"], len(result["failures"])) == ([], {}, 1)


def test_class_weights_raise_the_rare_classes_recall(cli):
    rng = np.random.default_rng(0)
    labels = (rng.random(1000) < 0.1).astype(int)
    np.savez(
        "g.npz",
        edges=[[0, 1]],
        node_labels=labels,
        node_features=(labels + rng.normal(size=1000))[:, None],
    )
    for weighted in (False, True):
        cli(
            "dataset=npz",
            "dataset.path=g.npz",
            "model=mlp",
            "trainer.epochs=60",
            f"trainer.class_weights={weighted}",
            "calibrate=false",
            f"hydra.run.dir={weighted}",
        )
    assert (
        result_in("True")["per_class"][1]["recall"]
        > result_in("False")["per_class"][1]["recall"] + 0.3
    )


@pytest.mark.parametrize("model", ["gcn", "sage", "gat", "unimp", "cheb", "appnp", "gcnii", "sgc"])
def test_bf16_stays_close_to_fp32(model, cli):
    for precision in ("fp32", "bf16"):
        cli(
            *TINY,
            f"model={model}",
            "model.dropout=0",
            "dataset.dense=true",
            f"trainer.precision={precision}",
            "trainer.deterministic=true",
            f"hydra.run.dir={precision}",
        )
    full, half = (result_in(name)["runs"][0]["val_loss"] for name in ("fp32", "bf16"))
    assert half != full and half == pytest.approx(full, rel=0.1)


def test_tensorboard_reads_the_event_files(cli):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    cli(*TINY, "logger=tensorboard", "hydra.run.dir=run")
    logged = [
        event.value
        for event in EventAccumulator(str(Path("run/seed-0"))).Reload().Scalars("val/loss")
    ]
    assert logged == pytest.approx(pandas.read_csv("run/seed-0/history.csv").val_loss.tolist())
