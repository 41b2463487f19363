"""Under `trainer.precision=bf16`, sums over many edges or nodes must not stall."""

import numpy as np
import pytest
import torch
from helpers import CPU, configure

from gnnrun.data.graph import build_adjacency
from gnnrun.models.base import family_of
from gnnrun.ops.attention import edge_softmax, weighted_sum
from gnnrun.ops.features import Embedded
from gnnrun.ops.sparse import Sparse
from gnnrun.sampling.blocks import DeviceGraph

NODES = 3000


@pytest.fixture(params=["cpu", "simulated"])
def device(request):
    return CPU if request.param == "cpu" else request.getfixturevalue("simulated").device


def star():
    """Every node sends to node 0, and hears from it."""
    others, hub = np.arange(1, NODES), np.zeros(NODES - 1, int)
    return build_adjacency(np.r_[others, hub], np.r_[hub, others], NODES)


@pytest.mark.parametrize(
    "overrides",
    [
        "model=gat",
        "model=gat model.original=true",
        "model=unimp",
        "model=gcn",
        "model=sage model.aggregation=max",
        "model=pyg model._target_=torch_geometric.nn.GraphSAGE",
    ],
)
def test_a_hub_gets_its_float32_output(overrides, device):
    options = configure(*overrides.split()).model
    torch.manual_seed(0)
    model = family_of(options).build(8, 3).to(device).eval()
    graph = DeviceGraph(
        family_of(options).matrix(star()), np.ones((NODES, 8), np.float32), device, True
    )
    batch, labels = graph.exact_batch(graph.all_nodes, model.hops), graph.index(np.zeros(NODES))
    exact = model(batch, labels)[0].cpu()
    with torch.autocast(device.type, torch.bfloat16):
        rounded = model(batch, labels)[0].float().cpu()
    assert (rounded - exact).norm() < 0.03 * exact.norm()


def test_a_mean_of_ones_and_its_gradient(device):
    pattern = Sparse.from_scipy(star(), device).pattern
    ones = torch.ones(NODES, 1, 1, dtype=torch.bfloat16, device=device, requires_grad=True)
    scores = torch.zeros(len(pattern.columns), 1, dtype=torch.bfloat16, device=device)
    means = weighted_sum(pattern, edge_softmax(pattern, scores), ones)
    (gradient,) = torch.autograd.grad(means.sum(), ones)
    assert means[0].item() == pytest.approx(1, rel=1e-3)
    assert gradient[0].item() == pytest.approx(NODES - 1, rel=1e-2)


def test_a_label_embedding_gets_the_gradient_of_every_node(device):
    base = Sparse.from_scipy(star()[:, :2], device)
    table = torch.ones(1, 2, device=device, requires_grad=True)
    x = Embedded(base, table, torch.zeros(NODES, dtype=torch.int64, device=device))
    with torch.autocast(device.type, torch.bfloat16):
        out = x @ torch.ones(2, 4, device=device)
    (gradient,) = torch.autograd.grad(out.sum(), table)
    assert gradient[0, 0].item() == pytest.approx(4 * NODES, rel=1e-2)


@pytest.mark.parametrize("name", ["GCN", "GraphSAGE", "GAT", "GIN"])
def test_a_pyg_module_gets_its_float32_gradients_at_a_hub(name, device):
    options = configure("model=pyg", f"model._target_=torch_geometric.nn.{name}").model
    torch.manual_seed(0)
    model, gradients = family_of(options).build(8, 3).to(device), []
    graph = DeviceGraph(star(), np.ones((NODES, 8), np.float32), device, True)
    for is_bf16 in (False, True):
        with torch.autocast(device.type, torch.bfloat16, enabled=is_bf16):
            out = model(graph.exact_batch(graph.all_nodes, model.hops))
        parts = torch.autograd.grad(out.float().sum(), list(model.parameters()))
        gradients.append(torch.cat([part.flatten() for part in parts]).cpu())
    exact, rounded = gradients
    assert (rounded - exact).norm() < 0.05 * exact.norm()
