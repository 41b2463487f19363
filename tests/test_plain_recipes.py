"""From the same weights and without dropout, a recipe trains as its plain PyG script does.

Scores over seeds are too noisy to show a small fault. This compares the data, the split, the
network, the optimiser and the stopping criterion at once, to within rounding.
"""

import importlib
from dataclasses import replace

import numpy as np
import pytest
import torch
from conftest import REAL_DATA, ROOT
from helpers import CPU, configure, load

from gnnrun.data.splits import draw_split
from gnnrun.models.base import family_of
from gnnrun.training.devices import reseed

EPOCHS = 3
CHANGES = {"dropout": 0, "attention_dropout": 0, "hidden": 32}  # The width only saves time.

pytestmark = pytest.mark.filterwarnings("ignore:Sparse CSR tensor support")


def linear(ours, theirs):
    return [(ours.weight.T, theirs.weight), (ours.bias, theirs.bias)]


def luo_pairs(stack, net):
    pairs = linear(stack[-1].conv, net.head)
    for stage, layer in zip(stack[:-1], net.layers, strict=True):
        ours, theirs = stage.conv, layer.conv
        if hasattr(ours, "scorer"):
            pairs += [(ours.linear.weight.T, theirs.lin.weight)]
            pairs += [(ours.scorer[0], theirs.att_src), (ours.scorer[1], theirs.att_dst)]
        else:
            pairs += [(ours.neighbours.weight.T, theirs.lin_l.weight)]
            pairs += [(ours.root.weight.T, theirs.lin_r.weight)]
            pairs += [(ours.root.bias, theirs.lin_l.bias)]
        if stage.skip:
            pairs += linear(stage.skip, layer.skip)
    return pairs


def gcn_pairs(stack, net):
    convs = zip(stack, [net.first, net.second], strict=True)
    return [(stage.conv.linear.weight.T, conv.lin.weight) for stage, conv in convs]


def gat_pairs(stack, net):
    pairs = []
    for stage, heads in zip(stack, [net.heads, [net.output]], strict=True):
        projections = stage.conv.linear.weight.T.chunk(len(heads))
        for index, head in enumerate(heads):
            pairs += [(projections[index], head.project.weight)]
            pairs += [(stage.conv.scorer[0, index], head.as_source.weight)]
            pairs += [(stage.conv.scorer[1, index], head.as_target.weight)]
    return pairs


def gcnii_pairs(stack, net):
    first, deep, head = stack
    convs = zip(deep.weights, [conv.weight1 for conv in net.convs], strict=True)
    return [*linear(first.conv, net.first), *convs, *linear(head, net.head)]


@pytest.mark.parametrize(
    ("experiment", "dataset", "pairs"),
    [
        ("luo2024/gat", "cora", luo_pairs),
        ("luo2024/gat", "squirrel", luo_pairs),
        ("luo2024/gat", "chameleon", luo_pairs),
        ("luo2024/sage", "cora", luo_pairs),
        ("luo2024/sage", "pubmed", luo_pairs),
        ("shchur2018/gcn", "photo", gcn_pairs),
        ("shchur2018/gat", "computers", gat_pairs),
        ("chen2020/gcnii", "citeseer", gcnii_pairs),
        ("chen2020/gcnii", "pubmed", gcnii_pairs),
    ],
)
def test_a_recipe_trains_as_its_script_does(experiment, dataset, pairs, real, cli, monkeypatch):
    for folder in ("Planetoid", "Amazon", "Heterophilous"):
        real(folder)
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    monkeypatch.setenv("THP_MEM_ALLOC_ENABLE", "0")  # So that what the import sets is undone.
    script = importlib.import_module("plain_recipes")
    words = [f"experiment={experiment}", f"dataset={dataset}"]
    recipe = script.RECIPES[experiment, dataset]
    changes = {name: value for name, value in CHANGES.items() if getattr(recipe, name, 0)}
    published = configure(*words)
    assert published.trainer.epochs == recipe.epochs
    for name, value in changes.items():
        assert getattr(published.model, name) == getattr(recipe, name)
        words.append(f"model.{name}={value}")
    config = configure(*words)
    cli(*words, f"trainer.epochs={EPOCHS}", "hydra.run.dir=run")
    history = np.genfromtxt("run/seed-0/history.csv", delimiter=",", names=True)

    recipe = replace(recipe, epochs=EPOCHS, **changes)
    graph = recipe.prepare(script.read_graph(dataset, REAL_DATA))
    sizes = graph.num_features, int(graph.y.max()) + 1
    net = recipe.network(recipe, *sizes)
    reseed(CPU, 0)
    with torch.no_grad():
        for ours, theirs in pairs(family_of(config.model).build(*sizes).stack, net):
            if ours.numel() > 100:  # Enough values to compare how widely they are drawn.
                assert 0.9 < ours.abs().max() / theirs.abs().max() < 1.1
            theirs.copy_(ours.view_as(theirs))
    split = recipe.split(graph, 0)
    if experiment.startswith("shchur2018"):  # Its splits are random, so the script takes ours.
        drawn = draw_split(load(*words), config.split, 0)
        ours = [torch.tensor(nodes) for nodes in (drawn.train, drawn.val, drawn.test)]
        assert list(map(len, ours)) == list(map(len, split))
        split = ours

    for row, scores in zip(history, script.train(recipe, net, graph, split), strict=True):
        assert row["train_loss"] == pytest.approx(scores["train_loss"], rel=1e-4)
        assert row["val_loss"] == pytest.approx(scores["val_loss"], rel=1e-4)
        if "val_loss_l2" in history.dtype.names:
            assert row["val_loss_l2"] == pytest.approx(recipe.criterion(net, scores), rel=1e-4)
