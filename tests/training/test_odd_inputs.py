"""Graphs and configs at the edge of sense."""

import os
import random
from pathlib import Path

import numpy as np
import pytest
from helpers import result_in, save_graph

from gnnrun.errors import GnnrunError


def masks(train, val, test):
    return {
        f"{name}_masks": np.isin(np.arange(12), nodes)
        for name, nodes in (("train", train), ("val", val), ("test", test))
    }


ODD_GRAPHS = {
    "no edges": {"edges": np.empty((0, 2), int)},
    "duplicate edges": {"edges": [[0, 1]] * 5},
    "only self-loops": {"edges": [[i, i] for i in range(12)]},
    "all-zero features": {"node_features": np.zeros((12, 3))},
    "no features": {"node_features": np.zeros((12, 0))},
    "a class absent from training": masks([0, 2], [4, 5], [6, 7]),
    "one training node": masks([0], [4], [7]),
}
MODELS = ("gcn", "sage", "gat", "unimp", "mlp", "sgc", "cheb", "appnp", "gcnii", "label_prop")


@pytest.mark.parametrize("changes", ODD_GRAPHS.values(), ids=ODD_GRAPHS)
def test_odd_graphs_train_with_every_model(changes, cli):
    words = save_graph(**changes)
    for model in MODELS:
        cli(
            *words,
            f"model={model}",
            *["trainer.epochs=2"] * (model != "label_prop"),
            f"hydra.run.dir={model}",
        )
        assert 0 <= result_in(model)["runs"][0]["test_acc"] <= 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"nodes": 1, "edges": [[0, 0]]}, "needs 2 to 10,000 classes"),
        ({"nodes": 2, "edges": [[0, 1]]}, "no labelled test node"),
        (
            {"node_features": np.where(np.eye(12, 3, -4), np.nan, 1)},
            "Node 4 has a feature that is NaN",
        ),
        (
            {"node_features": np.eye(12, 30, -5) * 1e300},
            "Node 5 has a feature that is NaN, infinite",
        ),
        ({"edges": [[0, 12]]}, "the graph has 12 nodes"),
        ({"node_features": np.ones((5, 3))}, "5 feature rows, 12 labels"),
        ({"node_labels": np.full((12, 2), 0.5)}, "not all 0 and 1"),
        (masks([0, 1], [], [6, 7]), "stopping=none stopping.keep=last"),
        (masks([0, 1], [2], [1, 7]), "more than one of"),
    ],
)
def test_impossible_graphs_are_refused(changes, message, cli):
    with pytest.raises(GnnrunError, match=message):
        cli(*save_graph(**changes))


def test_no_validation_set_and_a_last_batch_of_one_under_batch_norm(cli):
    words = save_graph(**masks([0, 1, 11], [], [6, 7]))
    sampled = (
        "sampler=neighbor",
        "sampler.batch_size=2",
        "sampler.shuffle=false",
        "model.norm=batch",
    )
    cli(
        *words,
        *sampled,
        "stopping=none",
        "stopping.keep=last",
        "trainer.epochs=2",
        "hydra.run.dir=run",
    )
    cli("report", "run")
    assert "val_acc" not in result_in("run")["summary"]


CHOICES = {
    "sampler": [
        "sampler=full",
        "sampler=neighbor sampler.fanouts=2 sampler.batch_size=3",
        "sampler=neighbor sampler.inductive=true sampler.eval_edges=4",
        "sampler=cluster sampler.parts=3 sampler.parts_per_batch=1",
        "sampler=saint sampler.roots=2 sampler.coverage=2 sampler.inductive=true",
    ],
    "split": [
        "split=auto",
        "split=ratio",
        "split=per_class split.train=1 split.val=2 split.test=rest",
    ],
    "stopping": [
        "stopping.monitor=val_f1",
        "stopping.monitor=val_auc",
        "stopping=none",
        "stopping=shchur2018",
        "stopping=velickovic2018",
    ],
    "data": [
        "",
        "dataset.undirected=false",
        "dataset.normalize=row",
        "dataset.normalize=standardize",
        "dataset.largest_component=true",
    ],
    "extra": [
        "",
        "postprocess=correct_smooth",
        "trainer.class_weights=true",
        "trainer.precision=bf16",
        "trainer.save_embeddings=true",
    ],
    "depth": [
        "model.layers=1",
        "model.layers=2",
        "model.layers=3 model.input_dropout=0.3",
        "model.hidden=8",
    ],
}
SKELETON = [
    "",
    "model.norm=batch",
    "model.norm=layer model.residual=true",
    "model.head=true model.bias=false",
    "model.residual=linear model.activation=elu",
]
OWN = {
    "sage": "model.aggregation=max",
    "gat": "model.original=true",
    "unimp": "model.original=true",
    "cheb": "model.lambda_max=exact",
}
# Every drawn config is valid, so it may be refused only because its graph has too few labels.
FAIR_REFUSALS = (
    "needs 2 to 10,000 classes",
    "has no labelled training node",
    "has no labelled test node",
    "has no validation nodes",
    "val_auc needs two classes",
)


@pytest.mark.parametrize("seed", range(int(os.environ.get("GNNRUN_EXAMPLES", 60))))
def test_any_accepted_config_trains_or_fails_with_our_message(seed, cli, capsys):
    pick, rng = random.Random(seed), np.random.default_rng(seed)
    nodes, width, model = (
        pick.choice([5, 12, 40]),
        pick.choice([1, 8, 30]),
        pick.choice(MODELS[:-1]),
    )
    features = rng.normal(size=(nodes, width)) * (
        rng.random((nodes, width)) < pick.choice([0.05, 1])
    )
    edges = rng.integers(nodes, size=(pick.choice([0, 3, 100]), 2))
    words = [
        *save_graph(
            nodes, edges=edges, node_features=features, node_labels=rng.integers(-1, 3, nodes)
        ),
        f"model={model}",
    ]
    options = [
        *map(pick.choice, CHOICES.values()),
        pick.choice(SKELETON) * (model != "gcnii"),
        pick.choice(["", OWN.get(model, "")]),
    ]
    if model == "mlp":  # It has nothing to sample.
        options = [option for option in options if not option.startswith("sampler=")]
    try:
        cli(*words, *" ".join(options).split(), "trainer.epochs=3", "hydra.run.dir=run")
    except GnnrunError as error:
        assert any(reason in str(error) for reason in FAIR_REFUSALS), error
        assert not Path("run").exists()
    else:
        cli("predict", "run", "embeddings=e.csv")
        assert 0 <= result_in("run")["summary"]["test_f1"]["mean"] <= 1
