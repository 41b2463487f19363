"""The kernels against the plain torch forms, which float64 tensors take."""

import copy

import numpy as np
import pytest
import torch
from helpers import CPU, awkward_graph
from torch.testing import assert_close

from gnnrun.ops import activation, attention, dropout, threads
from gnnrun.ops.features import propagate
from gnnrun.ops.sparse import Constant, Sparse
from gnnrun.training.devices import configured


@pytest.fixture(params=[1, 3], ids=["one thread", "three threads"], autouse=True)
def thread_count(request, monkeypatch):
    monkeypatch.setattr(threads, "WORK_PER_THREAD", 1)
    with configured(CPU, request.param):
        torch.manual_seed(0)
        yield


def assert_same_with_gradients(ours, plain, *inputs):
    results = []
    for function, dtype in ((ours, torch.float32), (plain, torch.float64)):
        leaves = [each.detach().to(dtype).requires_grad_() for each in inputs]
        out = function(*leaves)
        direction = torch.randn(out.shape, generator=torch.Generator().manual_seed(1))
        results.append([out, *torch.autograd.grad(out, leaves, direction.to(dtype))])
    assert_close(*results, check_dtype=False, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize(("seed", "channels"), [(0, 17), (1, 2), (2, 75)])
def test_attention(seed, channels):
    pattern = Sparse.from_scipy(awkward_graph(seed)[np.r_[0:20, 37:40]], CPU).pattern

    def attend(queries, keys, values):
        weights = attention.edge_softmax(pattern, attention.edge_dot(pattern, queries, keys))
        return attention.weighted_sum(pattern, weights, values)

    assert_same_with_gradients(
        attend, attend, torch.randn(23, 3, 5), torch.randn(40, 3, 5), torch.randn(40, 3, channels)
    )


def test_leaky_edge_sum():
    pattern = Sparse.from_scipy(awkward_graph(0)[:23], CPU).pattern

    def scores(of_targets, of_sources):
        return attention.leaky_edge_sum(pattern, of_targets, of_sources, 0.2)

    assert_same_with_gradients(scores, scores, torch.randn(23, 3), torch.randn(40, 3))


def test_softmax_survives_huge_scores():
    pattern = Sparse.from_scipy(awkward_graph(0), CPU).pattern
    scores = 1e4 * torch.randn(len(pattern.columns), 2)
    assert_close(
        attention.edge_softmax(pattern, scores),
        attention.edge_softmax(pattern, scores.double()).float(),
    )


@pytest.mark.parametrize(("inputs", "outputs"), [(4, 30), (30, 4)])
def test_propagate_in_either_order(inputs, outputs):
    matrix = awkward_graph(0, weighted=True)[:25]
    edges, dense = Sparse.from_scipy(matrix, CPU), torch.from_numpy(matrix.toarray()).double()
    assert_same_with_gradients(
        lambda x, weight, bias: propagate(edges, x, weight, bias),
        lambda x, weight, bias: dense @ x @ weight + bias,
        *(torch.randn(40, inputs), torch.randn(inputs, outputs), torch.randn(outputs)),
    )


def test_a_product_is_kept_only_for_the_same_constant():
    edges, x = Sparse.from_scipy(awkward_graph(0), CPU), torch.randn(40, 3)
    constant = x.as_subclass(Constant)
    assert edges @ constant is edges @ constant
    assert_close(edges @ (2 * x).as_subclass(Constant), 2 * (edges @ x), allow_subclasses=True)
    assert not isinstance(constant * 2, Constant)


@pytest.mark.parametrize("width", [256, 288, 300])
def test_a_wide_product_by_panels(width, monkeypatch):
    monkeypatch.setattr("gnnrun.ops.sparse.PANELS_FROM", 0)
    monkeypatch.setattr("gnnrun.ops.sparse.PANEL_REUSE", 0)
    matrix = awkward_graph(0, weighted=True)[np.r_[0:20, 37:40]]
    edges = Sparse.from_scipy(matrix, CPU)
    dense = torch.from_numpy(matrix.toarray()).double()
    x = torch.randn(40, width)
    assert edges._suits_panels(x) == (width != 300)
    assert_same_with_gradients(lambda x: edges @ x, lambda x: dense @ x, x)


NORMS = {"none": None, "batch": torch.nn.BatchNorm1d, "layer": torch.nn.LayerNorm}


@pytest.mark.parametrize("rate", [0, 0.3])
@pytest.mark.parametrize("kind", NORMS)
def test_fused_bias_norm_relu_dropout(rate, kind, monkeypatch):
    monkeypatch.setattr(dropout, "KERNEL_FROM", 0)
    norm = NORMS[kind](21) if NORMS[kind] else None
    for parameter in norm.parameters() if norm else ():
        parameter.data.uniform_(-1, 1)
    plain_norm = copy.deepcopy(norm).double() if norm else torch.nn.Identity()
    x = (3 * torch.randn(300, 21) + (20 if norm else 0)).requires_grad_()
    bias = torch.randn(21, requires_grad=True)
    direction = torch.randn(300, 21)

    ours = activation.relu_dropout(x, rate, norm, bias)
    assert "ReluDropout" in ours.grad_fn.name()
    undropped = plain_norm((x + bias).double()).relu()
    kept = ours > 0
    assert kept.sum() / (undropped > 0).sum() == pytest.approx(1 - rate, abs=0.04)
    results = []
    for out, module in ((ours, norm or plain_norm), (undropped * kept / (1 - rate), plain_norm)):
        gradients = torch.autograd.grad(out, [x, bias, *module.parameters()], direction.to(out))
        results.append([out, *gradients])
    assert_close(*results, check_dtype=False, atol=1e-3, rtol=1e-4)

    if norm:  # Evaluation also checks a batch norm's running statistics.
        with torch.no_grad():
            ours = activation.relu_dropout(x, 0, norm.eval(), bias)
            plain = plain_norm.eval()((x + bias).double()).relu()
        assert_close(ours, plain, check_dtype=False, atol=1e-3, rtol=1e-4)


def test_bfloat16_takes_the_fused_pass():
    x = torch.randn(4000, 64, dtype=torch.bfloat16, requires_grad=True)
    out = activation.relu_dropout(x, 0, bias=torch.zeros(64))
    assert "ReluDropout" in out.grad_fn.name()
    assert_close(out, x.relu(), check_dtype=False)


@pytest.mark.parametrize("rate", [0.001, 0.3, 0.5, 0.999])
@pytest.mark.parametrize("rows", [301, 4001], ids=["plain", "kernel"])
@pytest.mark.parametrize("function", [dropout.dropout, activation.relu_dropout])
def test_dropout_has_its_rate_and_no_pattern(function, rows, rate):
    first, second = (function(torch.ones(rows, 251), rate) for _ in range(2))
    assert first.unique().tolist() == pytest.approx([0, 1 / (1 - rate)])
    dropped = first == 0

    def assert_frequency(events, chance):
        error = (chance * (1 - chance) / events.numel()) ** 0.5
        assert abs(events.double().mean() - chance) < 6 * error + 2 / events.numel()

    assert_frequency(dropped, rate)
    for a, b in (
        (dropped[1::2], dropped[:-1:2]),
        (dropped[:, 1::2], dropped[:, :-1:2]),
        (dropped, second == 0),
    ):
        assert_frequency(a & b, rate**2)


def test_fused_relu_keeps_nan():
    x = torch.ones(4000, 64)
    x[5] = torch.nan
    assert activation.relu_dropout(x, 0.1)[5].isnan().any()
