"""What follows a hidden layer's products: a bias, a norm, an activation and dropout."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.ops import dropout as dropping
from gnnrun.ops.features import plus_bias
from gnnrun.ops.precision import widened
from gnnrun.ops.threads import suits_kernels

Norm = nn.BatchNorm1d | nn.LayerNorm


def relu_dropout(
    x: Tensor, rate: float, norm: Norm | None = None, bias: Tensor | None = None
) -> Tensor:
    """`dropout(relu(norm(x + bias)), rate)`, which writes a large tensor only once."""
    if rate == 0 and norm is None and bias is None:  # There is nothing to fuse.
        return torch.relu(x)
    if x.numel() >= dropping.KERNEL_FROM and x.is_cpu and len(x) > 1:
        x = widened(x)
        if suits_kernels(x) and not _needs_gradients_of_running_norm(norm):
            from gnnrun.ops import fused_activation

            return fused_activation.relu_dropout(x, rate, norm, bias)
    return dropping.dropout(torch.relu(_normalized(plus_bias(x, bias), norm)), rate)


def elu_dropout(x: Tensor, rate: float, norm: Norm | None, bias: Tensor | None) -> Tensor:
    """`dropout(elu(norm(x + bias)), rate)`"""
    return dropping.dropout(F.elu(_normalized(plus_bias(x, bias), norm)), rate)


ACTIVATIONS = {"relu": relu_dropout, "elu": elu_dropout}


def _needs_gradients_of_running_norm(norm: Norm | None) -> bool:
    """No kernel differentiates a batch norm in evaluation mode, as training never does that."""
    return isinstance(norm, nn.BatchNorm1d) and not norm.training and torch.is_grad_enabled()


def _normalized(x: Tensor, norm: Norm | None) -> Tensor:
    if norm is None:
        return x
    if isinstance(norm, nn.LayerNorm):
        return norm(x)
    # A single row has no variance, so it uses the running statistics even in training.
    training = norm.training and len(x) > 1
    statistics = (norm.running_mean, norm.running_var)
    assert norm.momentum is not None
    return F.batch_norm(x, *statistics, norm.weight, norm.bias, training, norm.momentum, norm.eps)
