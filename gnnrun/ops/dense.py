"""The product of two dense matrices, by the route that suits the processor and the shapes.

The routes round differently. So the choice never rests on a timing, and a seed repeats exactly.
"""

import platform
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

ONEDNN_FROM = 20_000_000  # Multiply-adds. A call to oneDNN has a higher fixed cost than one to MKL.
ONEDNN_NARROWEST = 32  # Narrower products wait for memory, whichever library makes them.
ROW_STEP = 512


def product(x: Tensor, weight: Tensor) -> Tensor:
    """[rows, inputs] @ [inputs, outputs]"""
    if x.is_cpu and 1 < weight.shape[1] < 16 and x.numel() > 10_000:
        # With so few columns MKL is 3 to 8 times faster transposed, in the backward pass too.
        return (weight.T.contiguous() @ x.T).T.contiguous()
    if _suits_onednn(x, weight):
        return OneDnnProduct.apply(x, weight)
    return x @ weight


def _suits_onednn(x: Tensor, weight: Tensor) -> bool:
    return (
        x.numel() * weight.shape[1] >= ONEDNN_FROM
        and min(weight.shape) >= ONEDNN_NARROWEST
        and x.is_cpu
        and x.dtype == weight.dtype == torch.float32
        and not torch.is_autocast_enabled("cpu")  # Torch itself sends bfloat16 to oneDNN.
        and onednn_is_faster()
    )


@cache
def onednn_is_faster() -> bool:
    """On AMD processors with AVX-512, torch's default, MKL, runs at half the rate of oneDNN."""
    has_avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return has_avx512 and _is_amd() and has_onednn()


def has_onednn() -> bool:
    """The operators are private to torch, so a later version may lack them."""
    return (
        torch.backends.mkldnn.is_available()
        and hasattr(torch.ops.mkldnn, "_linear_pointwise")
        and hasattr(torch.ops.aten, "mkldnn_linear_backward_weights")
    )


def _is_amd() -> bool:
    listing = Path("/proc/cpuinfo")
    return "AuthenticAMD" in (listing.read_text() if listing.exists() else platform.processor())


class OneDnnProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        return _times_transposed(x, weight.T)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None]:
        x, weight = ctx.saved_tensors
        needs_x, needs_weight = ctx.needs_input_grad
        grad_weight = _weight_gradient(x, grad, weight) if needs_weight else None
        grad_x = _times_transposed(grad, weight) if needs_x else None
        return grad_x, grad_weight


def _times_transposed(x: Tensor, weight: Tensor) -> Tensor:
    """`x @ weight.T`"""
    linear = torch.ops.mkldnn._linear_pointwise
    return linear(x.contiguous(), weight.contiguous(), None, "none", [], "")


def _weight_gradient(x: Tensor, grad: Tensor, weight: Tensor) -> Tensor:
    """`x.T @ grad`, in chunks of rows.

    oneDNN copies its inputs, and generates code for every new shape. Chunks keep the copies small,
    and give sampled batches, whose sizes all differ, only a few shapes.
    """
    whole_steps = len(x) - len(x) % ROW_STEP
    total = x[whole_steps:].T @ grad[whole_steps:]
    for start in range(0, whole_steps, 16 * ROW_STEP):
        rows = slice(start, min(start + 16 * ROW_STEP, whole_steps))
        # The operator gives first.T @ second, and reads only the type of `weight`.
        first = x[rows].contiguous().to_mkldnn()
        second = grad[rows].contiguous().to_mkldnn()
        total += torch.ops.aten.mkldnn_linear_backward_weights(first, second, weight, False)[0]
    return total
