"""The route through oneDNN, which these tests take on any processor."""

import platform

import pytest
import torch
from helpers import TINY, numbers
from torch.testing import assert_close

from gnnrun.ops import dense

pytestmark = pytest.mark.skipif(
    platform.machine().lower() not in ("x86_64", "amd64"), reason="the route is for x86 processors"
)


@pytest.fixture
def through_onednn(monkeypatch):
    monkeypatch.setattr(dense, "onednn_is_faster", lambda: True)


def took_onednn(out):
    return out.grad_fn.name() == "OneDnnProductBackward"


def test_this_torch_has_the_private_operators():
    assert dense.has_onednn()


@pytest.mark.parametrize("rows", [1, 511, 512, 1300, 9000])
@pytest.mark.parametrize("is_strided", [False, True])
def test_the_product_and_its_gradients_equal_those_in_float64(rows, is_strided):
    torch.manual_seed(0)
    x = torch.randn(37, rows).T if is_strided else torch.randn(rows, 37)
    weight = torch.randn(37, 50)
    direction = torch.randn(50, rows).T if is_strided else torch.randn(rows, 50)
    results = []
    for multiply, dtype in ((dense.OneDnnProduct.apply, x.dtype), (torch.mm, torch.float64)):
        leaves = [each.detach().to(dtype).requires_grad_() for each in (x, weight)]
        out = multiply(*leaves)
        results.append([out, *torch.autograd.grad(out, leaves, direction.to(dtype))])
    assert_close(*results, check_dtype=False, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize(
    ("rows", "outputs", "expected"), [(10_000, 64, True), (100, 64, False), (100_000, 16, False)]
)
def test_only_large_and_wide_products_take_it(rows, outputs, expected, through_onednn):
    weight = torch.ones(64, outputs, requires_grad=True)
    assert took_onednn(dense.product(torch.ones(rows, 64), weight)) == expected


def test_bfloat16_is_left_to_torch(through_onednn):
    with torch.autocast("cpu", torch.bfloat16):
        assert dense.product(torch.ones(10_000, 64), torch.ones(64, 64)).dtype == torch.bfloat16


@pytest.mark.parametrize(
    ("is_amd", "instructions", "has_operators", "expected"),
    [
        (True, "AVX512", True, True),
        (True, "AVX2", True, False),
        (False, "AVX512", True, False),
        (True, "AVX512", False, False),
    ],
)
def test_only_amd_with_avx512_takes_it(is_amd, instructions, has_operators, expected, monkeypatch):
    monkeypatch.setattr(dense, "_is_amd", lambda: is_amd)
    monkeypatch.setattr(dense, "has_onednn", lambda: has_operators)
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: instructions)
    assert dense.onednn_is_faster.__wrapped__() == expected


@pytest.mark.parametrize("sampler", ["full", "neighbor"])
def test_a_seed_repeats_exactly_through_it(sampler, through_onednn, cli, monkeypatch):
    monkeypatch.setattr(dense, "ONEDNN_FROM", 0)
    monkeypatch.setattr(dense, "ROW_STEP", 8)
    calls = []
    weight_gradient = dense._weight_gradient

    def counted(*arguments):
        calls.append(1)
        return weight_gradient(*arguments)

    monkeypatch.setattr(dense, "_weight_gradient", counted)
    words = (*TINY, "model=sage", "model.layers=3", f"sampler={sampler}", "trainer.threads=2")
    for folder in ("first", "second"):
        cli(*words, f"hydra.run.dir={folder}")
    assert calls
    assert numbers("first") == numbers("second")
