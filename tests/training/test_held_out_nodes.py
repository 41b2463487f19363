"""What is known about test nodes must not influence training."""

import numpy as np
import pytest
from helpers import TINY, load, numbers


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


@pytest.mark.parametrize("sampler", ["neighbor", "cluster", "saint"])
def test_inductive_training_never_reads_test_nodes(sampler, cli):
    def scramble(arrays, test):
        arrays["node_features"][test] = np.roll(arrays["node_features"][test], 1, axis=1)

    def weights(name, change, inductive):
        last = "stopping=none", "stopping.keep=last", "trainer.epochs=3", "model.norm=batch"
        cli(
            *save_demo(f"{name}.npz", change),
            *last,
            f"sampler={sampler}",
            f"sampler.inductive={inductive}",
            f"hydra.run.dir={name}",
        )
        return numbers(name)["seed-0/checkpoint.pt"]

    assert weights("a", None, True) == weights("b", scramble, True)
    assert weights("c", None, False) != weights("d", scramble, False)
