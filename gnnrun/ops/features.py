"""The forms that a layer's input takes, and the products that layers make of it."""

from dataclasses import dataclass

import torch
from torch import Tensor

from gnnrun.ops.precision import widened
from gnnrun.ops.sparse import Constant, Sparse

SPARSE_COST = 12  # How many dense multiply-adds take the time of one sparse one, on a CPU.


@dataclass
class Embedded:
    """`base + table[codes]`, left as a sum so that a sparse base stays sparse."""

    base: Sparse
    table: Tensor  # [codes, features]
    codes: Tensor  # [nodes]

    def __matmul__(self, weight: Tensor) -> Tensor:
        return self.base @ weight + widened(self.table @ weight).index_select(0, self.codes)

    def to_dense(self) -> Tensor:
        return self.base.to_dense() + self.table.index_select(0, self.codes)


Features = Tensor | Sparse | Embedded


def densify(x: Features) -> Tensor:
    return x if isinstance(x, Tensor) else x.to_dense()


def affine(x: Features, weight: Tensor, offset: Tensor | None = None) -> Tensor:
    """`x @ weight + offset`. An offset with rows of its own may be overwritten."""
    if not isinstance(x, Tensor):
        product = x @ weight
    elif x.is_cpu and 1 < weight.shape[1] < 16 and x.numel() > 10_000:
        # With so few columns MKL is 3 to 8 times faster transposed, in the backward pass too.
        product = (weight.T.contiguous() @ x.T).T.contiguous()
    elif offset is None:
        return x @ weight
    elif offset.ndim == 2 and offset.dtype == x.dtype == weight.dtype:
        return offset.addmm_(x, weight)
    else:
        return torch.addmm(offset, x, weight)
    return product if offset is None else product + offset


def propagate(edges: Sparse, x: Features, weight: Tensor, offset: Tensor | None) -> Tensor:
    """`edges @ x @ weight + offset`, multiplied in the cheaper order."""
    if isinstance(x, Tensor):
        (targets, sources), (inputs, outputs) = edges.shape, weight.shape
        per_column = SPARSE_COST * len(edges.values)
        aggregate_first = per_column * inputs + targets * inputs * outputs
        transform_first = per_column * outputs + sources * inputs * outputs
        if isinstance(x, Constant) or aggregate_first <= transform_first:
            return affine(edges @ x, weight, offset)
    aggregated = edges @ affine(x, weight)
    return aggregated if offset is None else aggregated + offset
