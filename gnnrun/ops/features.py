"""The forms that a layer's input takes, and the products that layers make of it."""

from dataclasses import dataclass

from torch import Tensor

from gnnrun.ops.dense import product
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


def plus_bias(x: Tensor, bias: Tensor | None) -> Tensor:
    return x if bias is None else x + bias


def affine(x: Features, weight: Tensor, offset: Tensor | None = None) -> Tensor:
    """`x @ weight + offset`"""
    out = product(x, weight) if isinstance(x, Tensor) else x @ weight
    return _add_to_new(out, offset)


def propagate(edges: Sparse, x: Features, weight: Tensor, offset: Tensor | None = None) -> Tensor:
    """`edges @ x @ weight + offset`, multiplied in the cheaper order."""
    if aggregating_first_is_cheaper(edges, x, *weight.shape):
        assert isinstance(x, Tensor)
        return affine(edges @ x, weight, offset)
    return _add_to_new(edges @ affine(x, weight), offset)


def aggregating_first_is_cheaper(
    edges: Sparse, x: Features, inputs: int, outputs: int, weights: int = 1
) -> bool:
    """Whether to aggregate `x` before its product with that many [inputs, outputs] matrices."""
    if isinstance(x, Constant):  # Its aggregate is kept.
        return True
    if not isinstance(x, Tensor):
        return False
    targets, sources = edges.shape
    per_column = SPARSE_COST * edges.values.shape[0]
    per_row = weights * inputs * outputs
    # A tie goes to transforming first, which keeps no aggregate for the backward pass.
    return per_column * inputs + targets * per_row < per_column * outputs + sources * per_row


def _add_to_new(new: Tensor, offset: Tensor | None) -> Tensor:
    """Nothing else refers to `new`, so the sum can take its place, unless that would round it."""
    if offset is None:
        return new
    return new.add_(offset) if new.dtype == offset.dtype else new + offset
