"""The loop: its optimiser, stopping rules and scores, and what may not influence it."""

from pathlib import Path

import numpy as np
import pandas
import pytest
import torch
from helpers import TINY, configure, load, numbers, result_in
from sklearn import metrics as reference

from gnnrun.models.base import family_of
from gnnrun.results.statistics import class_scores
from gnnrun.training import metrics
from gnnrun.training.optimizer import Adam, Plateau
from gnnrun.training.stopping import PENALISED_LOSS, Rule, Stopping


def save_demo(path, change_test=None):
    """The tiny demo graph with a stored split. `change_test` edits its test nodes."""
    graph = load(*TINY)
    arrays = {"node_features": graph.features.toarray(), "node_labels": graph.labels.copy()}
    roles = np.random.default_rng(0).integers(3, size=graph.num_nodes)
    masks = {f"{name}_masks": roles == role for role, name in enumerate(("train", "val", "test"))}
    if change_test:
        change_test(arrays, np.flatnonzero(roles == 2))
    np.savez(path, edges=np.stack(graph.adjacency.nonzero(), axis=1), **arrays, **masks)
    return "dataset=npz", f"dataset.path={path}"


@pytest.mark.parametrize(
    "overrides",
    [
        "model=gcn",
        "model=unimp trainer.class_weights=true",
        "model=sage sampler=neighbor scheduler=plateau postprocess=correct_smooth",
    ],
)
def test_shuffling_the_test_labels_changes_no_weight_and_no_stopping_epoch(overrides, cli):
    def shuffle(arrays, test):
        arrays["node_labels"][test] = np.random.default_rng(1).permutation(
            arrays["node_labels"][test]
        )

    for name, change in (("true", None), ("shuffled", shuffle)):
        cli(
            *save_demo(f"{name}.npz", change),
            *overrides.split(),
            "stopping.patience=5",
            f"hydra.run.dir={name}",
        )
    true, shuffled = numbers("true"), numbers("shuffled")
    (a,), (b,) = true.pop("result.json"), shuffled.pop("result.json")
    assert true == shuffled
    assert (a["epochs"], a["best_epoch"], a["val_acc"]) == (
        b["epochs"],
        b["best_epoch"],
        b["val_acc"],
    )
    assert a["epochs"] < 500 and a["test_acc"] > b["test_acc"]


def test_inductive_training_never_reads_test_nodes(cli):
    def scramble(arrays, test):
        arrays["node_features"][test] = np.roll(arrays["node_features"][test], 1, axis=1)

    def weights(name, change, inductive):
        last = "stopping=none", "stopping.keep=last", "trainer.epochs=3", "model.norm=batch"
        cli(
            *save_demo(f"{name}.npz", change),
            *last,
            "sampler=neighbor",
            f"sampler.inductive={inductive}",
            f"hydra.run.dir={name}",
        )
        return numbers(name)["seed-0/checkpoint.pt"]

    assert weights("a", None, True) == weights("b", scramble, True)
    assert weights("c", None, False) != weights("d", scramble, False)


def test_a_seed_gives_the_same_numbers_whatever_runs_beside_it(command, cli):
    words = (*TINY[:3], "model=gat", "model.attention_dropout=0.3")
    command(*words, "runs=4", "workers=2", "hydra.run.dir=together")
    cli(*words, "seed=2", "hydra.run.dir=alone")
    together, alone = numbers("together"), numbers("alone")
    assert alone.pop("result.json") == together["result.json"][2:3]
    assert all(together[name] == content for name, content in alone.items())
    assert together["seed-1/history.csv"] != together["seed-2/history.csv"]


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


@pytest.mark.parametrize(
    ("name", "theirs"), [("adam", torch.optim.Adam), ("adamw", torch.optim.AdamW)]
)
def test_adam_equals_torchs_with_a_decay_per_layer(name, theirs):
    config = configure(
        f"optimizer={name}",
        "model.layers=3",
        "optimizer.weight_decay=[0.5,0.1]",
        "optimizer.decay_biases=false",
    )
    models = [family_of(config.model).build(5, 3) for _ in range(2)]
    models[1].load_state_dict(models[0].state_dict())
    linears = [stage.conv.linear for stage in models[1].stack]
    groups = [
        {"params": [each.weight], "weight_decay": decay}
        for each, decay in zip(linears, (0.5, 0.1, 0.1), strict=True)
    ]
    optimizers = (
        Adam(models[0], config.optimizer),
        theirs([*groups, {"params": [each.bias for each in linears], "weight_decay": 0}], 0.01),
    )
    for _ in range(5):
        for a, b in zip(*(model.parameters() for model in models), strict=True):
            a.grad = torch.randn_like(a)
            b.grad = a.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    torch.testing.assert_close(*(model.state_dict() for model in models))
    penalty = sum(group["weight_decay"] * group["params"][0].square().sum() for group in groups) / 2
    assert float(optimizers[0].penalty()) == pytest.approx(penalty.item(), rel=1e-5)


@pytest.mark.parametrize(("monitor", "mode"), [("val_loss", "min"), ("val_acc", "max")])
def test_plateau_equals_torchs(monitor, mode):
    options = configure(
        "scheduler=plateau",
        f"scheduler.monitor={monitor}",
        "scheduler.patience=2",
        "scheduler.min_lr=1e-4",
    ).scheduler
    optimizer = torch.optim.SGD([torch.zeros(1)], 1.0)
    theirs, ours, lr = (
        torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, mode, patience=2, min_lr=1e-4),
        Plateau(),
        1.0,
    )
    for value in np.random.default_rng(0).random(40):
        theirs.step(value)
        lr = ours.next_lr(lr, {monitor: value}, options)
        assert lr == pytest.approx(optimizer.param_groups[0]["lr"])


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
