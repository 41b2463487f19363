"""The networks of Luo et al. 2024, against the paper's description in PyG's and torch's layers."""

import pytest
import torch
import torch_geometric.nn as pyg
from helpers import configure
from torch import nn

from gnnrun.models.base import family_of

FEATURES, CLASSES = 300, 40
CONVOLUTIONS = {
    "gcn": pyg.GCNConv,
    "sage": pyg.SAGEConv,
    "gat": lambda inputs, outputs: pyg.GATConv(inputs, outputs, bias=False),
}


def stages_in_pyg(options):
    width = options.hidden
    stages = [[nn.Linear(FEATURES, width)]] if options.pre_linear else []
    for _ in range(options.layers):
        inputs = width if stages else FEATURES
        stages.append([CONVOLUTIONS[options.name](inputs, width)])
        if options.residual:
            stages[-1].append(nn.Linear(inputs, width))
        if options.norm != "none":
            stages[-1].append(nn.LayerNorm(width))
    return [nn.ModuleList(stage) for stage in [*stages, [nn.Linear(width, CLASSES)]]]


@pytest.mark.parametrize("model", CONVOLUTIONS)
@pytest.mark.parametrize("dataset", ["photo", "questions"])
def test_each_layer_has_pygs_parameters_drawn_as_widely(model, dataset):
    options = configure(f"experiment=luo2024/{model}", f"dataset={dataset}").model
    torch.manual_seed(0)
    ours = family_of(options).build(FEATURES, CLASSES).stack
    for stage, expected in zip(ours, stages_in_pyg(options), strict=True):
        values, expected_values = (
            torch.cat([each.detach().flatten() for each in module.parameters()]).sort().values
            for module in (stage, expected)
        )
        assert values.shape == expected_values.shape
        assert (values - expected_values).abs().mean() < 0.05 * expected_values.abs().mean()


@pytest.mark.parametrize("words", [["model=gcn"], ["model=gat", "model.original=true"]])
def test_pre_linear_is_followed_by_one_dropout_and_no_activation(words):
    rates = "model.dropout=0.3", "model.input_dropout=0.1"
    options = configure(*words, *rates, "model.pre_linear=true").model
    linear, first, _ = family_of(options).build(FEATURES, CLASSES).stack
    assert (linear.input_dropout, linear.activation, linear.dropout) == (0.1, None, 0)
    assert {first.input_dropout, getattr(first.conv, "input_dropout", 0)} == {0, 0.3}


@pytest.mark.parametrize(
    "model, dataset", [("gat", "photo"), ("gcn", "minesweeper"), ("sage", "roman_empire")]
)
def test_a_preset_has_the_recipes_settings(model, dataset):
    preset = configure(f"model={model}", f"dataset={dataset}")
    recipe = configure(f"experiment=luo2024/{model}", f"dataset={dataset}")
    for key in ("model", "optimizer", "trainer", "metric"):
        assert getattr(preset, key) == getattr(recipe, key)
    assert preset.stopping.monitor == recipe.stopping.monitor
