"""PyG layers that keep state: a cached graph, or weights that are made at the first call."""

import sys
from pathlib import Path

import pytest
from helpers import TINY, numbers, result_in

MODELS = """
import torch
from torch_geometric.nn import APPNP, GCNConv, Linear, SAGEConv, SGConv

class Cached(torch.nn.Module):
    def __init__(self, in_channels, out_channels, cached, lazy=False):
        super().__init__()
        self.first = SGConv(in_channels, 16, cached=cached)
        self.second = GCNConv(-1 if lazy else 16, out_channels, cached=cached)
        self.last = APPNP(1, 0.1, cached=cached)

    def forward(self, x, edge_index):
        return self.last(self.second(self.first(x, edge_index).relu(), edge_index), edge_index)

class Lazy(torch.nn.Module):
    def __init__(self, out_channels, spare=False, nodes=1):
        super().__init__()
        self.first, self.second = SAGEConv(-1, 16), SAGEConv((-1, -1), out_channels)
        self.norm = torch.nn.LazyBatchNorm1d()
        self.offset = torch.nn.Parameter(torch.zeros(nodes, 1))
        self.spare = Linear(-1, 1) if spare else None

    def forward(self, x, edge_index):
        return self.second(self.norm(self.first(x + self.offset, edge_index)).relu(), edge_index)
"""
CACHED = (*TINY, "model=pyg", "model._target_=layers.Cached")
LAZY = (*TINY, "model=pyg", "model._target_=layers.Lazy")
SAMPLED = "sampler=neighbor sampler.batch_size=16 sampler.fanouts=2"


@pytest.fixture(autouse=True)
def own_models(sandbox):
    Path("layers.py").write_text(MODELS)
    yield
    sys.modules.pop("layers", None)


@pytest.mark.parametrize("overrides", [SAMPLED, f"{SAMPLED} model.lazy=true", "model.lazy=true"])
def test_caching_changes_no_number(overrides, cli):
    for cached in ("true", "false"):
        cli(*CACHED, *overrides.split(), f"model.cached={cached}", f"hydra.run.dir={cached}")
    assert numbers("true") == numbers("false")


@pytest.mark.parametrize("sampler", ["sampler=full", SAMPLED])
def test_lazy_layers_train_repeat_and_predict(sampler, cli):
    for folder in "ab":
        cli(*LAZY, *sampler.split(), f"hydra.run.dir={folder}")
    assert numbers("a") == numbers("b")
    (run,) = result_in("a")["runs"]
    classes = len(result_in("a")["data"]["classes"])
    assert run["parameters"] == (2 * 120 + 1) * 16 + (2 * 16 + 1) * classes + 2 * 16 + 1
    assert "Predictions for 200" in cli("predict", "a", "--trust-code")


@pytest.mark.parametrize("setting", ["model.spare=true", "model.nodes=200"])
def test_lazy_layers_that_cannot_be_sized_get_one_message(setting, cli):
    output = cli(*LAZY, setting, status=1)
    assert "input sizes in place of -1" in output and "Traceback" not in output
