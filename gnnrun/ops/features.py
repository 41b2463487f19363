"""The forms that a layer's input takes, and the products that layers make of it."""

from dataclasses import dataclass

import torch
from torch import Tensor

from gnnrun.ops.sparse import Constant, Sparse

SPARSE_COST = 12  # How many dense multiply-adds take the time of one sparse one, on a CPU.


@dataclass
class Embedded:
    """`base + table[codes]`, left as a sum so that a sparse base stays sparse."""

    base: Sparse
    table: Tensor  # [codes, features]
    codes: Tensor  # [nodes]

    def __matmul__(self, weight: Tensor) -> Tensor:
        return self.base @ weight + (self.table @ weight).index_select(0, self.codes)

    def to_dense(self) -> Tensor:
        return self.base.to_dense() + self.table.index_select(0, self.codes)


Features = Tensor | Sparse | Embedded


def densify(x: Features) -> Tensor:
    return x if isinstance(x, Tensor) else x.to_dense()


def affine(x: Features, weight: Tensor, offset: Tensor | None) -> Tensor:
    """`x @ weight + offset`"""
    if offset is None:
        return x @ weight
    return torch.addmm(offset, x, weight) if isinstance(x, Tensor) else x @ weight + offset


def propagate(edges: Sparse, x: Features, weight: Tensor, offset: Tensor | None) -> Tensor:
    """`edges @ x @ weight + offset`, multiplied in the cheaper order."""
    if isinstance(x, Tensor):
        (targets, sources), (inputs, outputs) = edges.shape, weight.shape
        per_column = SPARSE_COST * len(edges.values)
        aggregate_first = per_column * inputs + targets * inputs * outputs
        transform_first = per_column * outputs + sources * inputs * outputs
        if isinstance(x, Constant) or aggregate_first <= transform_first:
            return affine(edges @ x, weight, offset)
    aggregated = edges @ (x @ weight)
    return aggregated if offset is None else aggregated + offset
