"""The kernels against the plain torch forms, which float64 tensors take."""

import copy

import numpy as np
import pytest
import torch
from helpers import CPU, awkward_graph
from torch.testing import assert_close

from gnnrun.ops import attention, dropout, threads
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


@pytest.mark.parametrize("seed", range(3))
def test_attention(seed):
    pattern = Sparse.from_scipy(awkward_graph(seed)[np.r_[0:20, 37:40]], CPU).pattern

    def attend(queries, keys, values):
        weights = attention.edge_softmax(pattern, attention.edge_dot(pattern, queries, keys))
        return attention.weighted_sum(pattern, weights, values)

    assert_same_with_gradients(
        attend, attend, torch.randn(23, 3, 5), torch.randn(40, 3, 5), torch.randn(40, 3, 17)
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


@pytest.mark.parametrize("rate", [0, 0.3])
@pytest.mark.parametrize("with_norm", [False, True])
def test_fused_norm_relu_dropout(rate, with_norm, monkeypatch):
    monkeypatch.setattr(dropout, "KERNEL_FROM", 0)
    norm = torch.nn.BatchNorm1d(21) if with_norm else None
    for parameter in norm.parameters() if norm else ():
        parameter.data.uniform_(-1, 1)
    plain_norm, kept = copy.deepcopy(norm).double() if norm else torch.nn.Identity(), []

    def ours(x):
        kept.append(dropout.relu_dropout(x, rate, norm))
        return kept[0]

    x = 3 * torch.randn(50, 21) + (20 if with_norm else 0)
    assert_same_with_gradients(ours, lambda x: plain_norm(x).relu() * (kept[0] > 0) / (1 - rate), x)
    if norm:
        for model, function in (
            (norm, lambda: dropout.relu_dropout(x, 0, norm)),
            (plain_norm, lambda: plain_norm(x.double()).relu()),
        ):
            function().square().sum().backward()
            with torch.no_grad():
                model.eval()
                model.results = (
                    function(),
                    model.weight.grad,
                    model.bias.grad,
                    model.running_mean,
                    model.running_var,
                )
        assert_close(norm.results, plain_norm.results, check_dtype=False, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize("rate", [0.001, 0.3, 0.5, 0.999])
@pytest.mark.parametrize("rows", [301, 4001], ids=["plain", "kernel"])
@pytest.mark.parametrize("function", [dropout.dropout, dropout.relu_dropout])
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
    assert dropout.relu_dropout(x, 0.1)[5].isnan().any()
