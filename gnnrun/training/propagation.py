"""Label propagation, and Correct & Smooth. Huang et al. 2021, arXiv:2010.13993."""

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor

from gnnrun.config.models import LabelPropSettings
from gnnrun.config.training import CorrectAndSmooth
from gnnrun.data.adjacency import normalized
from gnnrun.ops.sparse import Sparse, to_device

LARGEST_SCALE = 1000


def propagate_labels(
    adjacency: sparse.csr_array,
    nodes: Tensor,
    labels: Tensor,
    classes: int,
    options: LabelPropSettings,
) -> Tensor:
    """Logits for every node, from the `labels` of `nodes`."""
    start = torch.zeros(adjacency.shape[0], classes, device=labels.device)
    start[nodes] = F.one_hot(labels, classes).float()
    return _as_logits(_spread(adjacency, options.normalize, start, options.alpha, options.steps, 0))


def correct_and_smooth(
    adjacency: sparse.csr_array,
    nodes: Tensor,
    labels: Tensor,
    logits: Tensor,
    options: CorrectAndSmooth,
) -> Tensor:
    """Better logits for every node, from the `labels` of `nodes`."""
    guess = logits.float().softmax(dim=1)
    truth = F.one_hot(labels, logits.shape[1]).float()
    error = torch.zeros_like(guess)
    error[nodes] = truth - guess[nodes]
    spread = _spread(
        adjacency, options.correct_normalize, error, options.correct_alpha, options.steps, -1
    )
    # Each node's correction is scaled to the size of the mean known error.
    scale = error[nodes].abs().sum(dim=1).mean() / spread.abs().sum(dim=1, keepdim=True)
    guess += torch.where(scale <= LARGEST_SCALE, scale, 1) * spread
    guess[nodes] = truth
    return _as_logits(
        _spread(adjacency, options.smooth_normalize, guess, options.smooth_alpha, options.steps, 0)
    )


def _spread(
    adjacency: sparse.csr_array, how: str, start: Tensor, alpha: float, steps: int, floor: float
) -> Tensor:
    """Repeat `out = alpha * matrix @ out + (1 - alpha) * start`, clamped from `floor` to 1."""
    device = start.device
    matrix, order = _sorted_by_degree(normalized(adjacency, how))
    edges = Sparse.from_scipy(matrix, device)
    old_numbers = to_device(order, device)
    start = start.index_select(0, old_numbers)
    out = start
    for _ in range(steps):
        out = edges.multiply(out).lerp_(start, 1 - alpha).clamp_(floor, 1)
    return torch.empty_like(out).index_copy_(0, old_numbers, out)


def _sorted_by_degree(matrix: sparse.csr_array) -> tuple[sparse.csr_array, np.ndarray]:
    """The matrix with its nodes renumbered, and each new node's old number.

    With few classes, a product's time goes on mispredicting where each row ends. Runs of rows of
    equal length end predictably.
    """
    lengths = np.diff(matrix.indptr).clip(max=255).astype(np.uint8)  # Bytes sort in linear time.
    order = np.argsort(lengths, kind="stable")
    position = np.empty(len(order), np.int32)
    position[order] = np.arange(len(order))
    rows = matrix[order]
    return sparse.csr_array((rows.data, position[rows.indices], rows.indptr), rows.shape), order


def _as_logits(scores: Tensor) -> Tensor:
    return (scores + 1e-30).log()  # A node that no label reaches gets equal chances.
