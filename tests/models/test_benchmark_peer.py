"""The benchmark's peer builds the network that the config describes, or refuses."""

import importlib
from types import SimpleNamespace

import pytest
import torch
from conftest import ROOT
from helpers import configure

from gnnrun.config.validation import to_settings
from gnnrun.models.base import family_of


@pytest.fixture
def peer(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    monkeypatch.setenv("THP_MEM_ALLOC_ENABLE", "0")  # So that what the import sets is undone.
    return importlib.import_module("peer")


def parameter_count(module):
    return sum(parameter.numel() for parameter in module.parameters())


@pytest.mark.parametrize("name", ["gcn", "sage", "gat", "gatv2", "gin", "cheb", "mlp"])
@pytest.mark.parametrize(
    "skeleton",
    [
        "model.bias=false",
        "model.layers=3 model.residual=true model.norm=layer",
        "model.layers=3 model.residual=linear model.head=true model.norm=batch",
        "model.bias=false model.torch_linears=true model.residual=linear model.head=true",
    ],
)
def test_it_trains_as_many_parameters_as_we_do(name, skeleton, peer):
    config = configure(f"model={name}", *skeleton.split())
    settings = to_settings(config)
    assert peer.unsupported(settings, "pyg-plain") == []
    graph = SimpleNamespace(x=torch.randn(5, 12), classes=3)
    theirs = peer.Stack(SimpleNamespace(**settings["model"]), "pyg-plain", graph)
    assert parameter_count(theirs) == parameter_count(family_of(config.model).build(12, 3))
    theirs(graph.x, torch.tensor([[0, 1], [1, 0]])).sum().backward()
    assert all(parameter.grad is not None for parameter in theirs.parameters())


@pytest.mark.parametrize(
    ("overrides", "library", "refused"),
    [
        ("model=sage model.aggregation=max", "pyg-tuned", "model.aggregation=max"),
        ("model=gat model.original=true", "pyg-tuned", "model.original=True"),
        ("model=gcn trainer.precision=bf16", "pyg-tuned", "trainer.precision=bf16"),
        ("model=sage sampler=neighbor model.head=true", "pyg-tuned", "model.head=True"),
        ("model=gat", "dgl", "model.name=gat"),
    ],
)
def test_it_refuses_what_it_cannot_build(overrides, library, refused, peer):
    assert peer.unsupported(to_settings(configure(*overrides.split())), library) == [refused]
