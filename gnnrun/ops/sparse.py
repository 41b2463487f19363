"""A CSR matrix whose product with a dense one is fast in both directions."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor
from torch.utils.weak import WeakTensorKeyDictionary

from gnnrun.ops.precision import widened
from gnnrun.ops.threads import over_rows, suits_kernels

MAX_MODE = 2  # Of `torch.embedding_bag`.
PANELS_FROM = 10_000_000  # Multiply-adds. Below this, a run saves less than loading Numba costs.
PANEL_REUSE = 12  # How often the average row of a table must be read to repay copying it.
CUSPARSE_FROM = 100_000  # Entries.


class Constant(Tensor):
    """Marks a tensor that is the same in every epoch, so that products with it can be kept."""

    __torch_function__ = torch._C._disabled_torch_function_impl  # type: ignore[assignment]


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    return torch.from_numpy(array).to(device, non_blocking=device.type == "cuda")


@dataclass(eq=False)
class Pattern:
    """Where a CSR matrix has entries. Indices are int32."""

    indptr: Tensor  # [rows + 1]
    columns: Tensor  # [entries]
    shape: tuple[int, int]

    @cached_property
    def rows(self) -> Tensor:
        return torch.repeat_interleave(self.indptr.diff(), output_size=len(self.columns))

    @cached_property
    def transposed(self) -> tuple["Pattern", Tensor]:
        """The transposed pattern, and for each of its entries the position in this one."""
        rows, columns = self.shape
        device = self.columns.device
        if device.type == "cpu":  # SciPy's counting sort is several times faster than torch.sort.
            positions = np.arange(len(self.columns), dtype=np.int32)
            parts = (positions, self.columns.numpy(), self.indptr.numpy())
            flipped = sparse.csr_array(parts, shape=self.shape).tocsc()
            indptr, indices, order = (
                torch.from_numpy(part) for part in (flipped.indptr, flipped.indices, flipped.data)
            )
        else:
            ordered, order = torch.sort(self.columns, stable=True)
            bounds = torch.arange(columns + 1, dtype=torch.int32, device=device)
            indptr = torch.searchsorted(ordered, bounds, out_int32=True)
            indices = self.rows[order]
        return Pattern(indptr.int(), indices.int(), (columns, rows)), order.int()


class Sparse:
    """Gradients flow to the dense factor of a product, never to `values`."""

    def __init__(self, pattern: Pattern, values: Tensor) -> None:
        self.pattern = pattern
        self.values = values
        self.shape = pattern.shape

    @classmethod
    def from_scipy(cls, matrix: sparse.csr_array, device: torch.device) -> "Sparse":
        indptr, columns = (
            to_device(part.astype(np.int32, copy=False), device)
            for part in (matrix.indptr, matrix.indices)
        )
        return cls(Pattern(indptr, columns, matrix.shape), to_device(matrix.data, device))

    @cached_property
    def transposed(self) -> "Sparse":
        pattern, order = self.pattern.transposed
        return Sparse(pattern, self.values.index_select(0, order))

    @cached_property
    def _kept(self) -> WeakTensorKeyDictionary:
        """The product with each constant, for as long as that constant lives."""
        return WeakTensorKeyDictionary()

    def __matmul__(self, dense: Tensor) -> Tensor:
        if isinstance(dense, Constant):
            if dense not in self._kept:
                self._kept[dense] = self.multiply(dense).as_subclass(Constant)
            return self._kept[dense]
        if dense.requires_grad and torch.is_grad_enabled():
            return _Product.apply(self, dense)
        return self.multiply(dense)

    def multiply(self, dense: Tensor) -> Tensor:
        """The product, outside autograd. A weighted embedding bag is twice as fast as CSR `mm`."""
        table = dense.detach().contiguous()
        if table.dtype != self.values.dtype:  # Under bf16 autocast.
            table = table.to(self.values.dtype)
        if self._suits_panels(table):
            return self._multiply_by_panels(table)
        if self._suits_cusparse(table):
            with torch.autocast("cuda", enabled=False):
                return self._as_torch @ table
        indptr, columns = self.pattern.indptr, self.pattern.columns
        return torch.embedding_bag(table, columns, indptr, False, 0, False, self.values, True)[0]

    def _suits_cusparse(self, table: Tensor) -> bool:
        """On a GPU the bag waits for its longest row. cuSPARSE shares such rows out, which is
        several times faster, but it adds in no fixed order."""
        is_large = table.is_cuda and len(self.values) >= CUSPARSE_FROM
        return is_large and not torch.are_deterministic_algorithms_enabled()

    @cached_property
    def _as_torch(self) -> Tensor:
        parts = self.pattern.indptr, self.pattern.columns, self.values
        with warnings.catch_warnings(action="ignore"):  # Torch warns that its CSR is in beta.
            return torch.sparse_csr_tensor(*parts, self.shape, check_invariants=False)

    def _suits_panels(self, table: Tensor) -> bool:
        rows, width = table.shape
        entries = self.values.shape[0]
        is_much_read = entries * width >= PANELS_FROM and entries >= PANEL_REUSE * rows
        if width < 256 or not is_much_read or not suits_kernels(table):
            return False
        from gnnrun.ops.kernels.sparse import PANEL

        return width % PANEL == 0

    def _multiply_by_panels(self, table: Tensor) -> Tensor:
        from gnnrun.ops.kernels.sparse import PANEL, multiply_panels

        width = table.shape[1]
        out = table.new_empty(self.shape[0], width)
        matrix = (self.pattern.indptr, self.pattern.columns, self.values)
        over_rows(multiply_panels, width // PANEL, len(self.values) * width, *matrix, table, out)
        return out

    def with_ones_appended(self, columns: Tensor) -> "Sparse":
        """Each row gains a last entry of 1, in the column that `columns` gives for it."""
        pattern = self.pattern
        device = columns.device
        size = len(self.values) + len(columns)
        indptr = pattern.indptr + torch.arange(len(columns) + 1, dtype=torch.int32, device=device)
        # Every entry moves back by one place for each row before its own.
        moved = torch.arange(len(self.values), device=device) + pattern.rows
        all_columns = pattern.columns.new_empty(size).scatter_(0, moved, pattern.columns)
        all_columns.scatter_(0, indptr[1:].long() - 1, columns.int())
        values = self.values.new_ones(size).scatter_(0, moved, self.values)
        return Sparse(Pattern(indptr, all_columns, self.shape), values)

    def row_max(self, dense: Tensor) -> Tensor:
        """For each row, the elementwise maximum over its columns' rows of `dense`; 0 if none."""
        indptr, columns = self.pattern.indptr.long(), self.pattern.columns.long()
        dense = widened(dense)
        if dense.is_cpu or not dense.requires_grad:
            return F.embedding_bag(columns, dense, indptr, mode="max", include_last_offset=True)
        # On CUDA the bag's own backward pass cannot be made deterministic, and a gather's can.
        *_, winners = torch.embedding_bag(
            dense.detach(), columns, indptr, False, MAX_MODE, False, None, True
        )
        is_empty = (indptr.diff() == 0)[:, None]
        return dense.gather(0, winners.masked_fill(is_empty, 0)).masked_fill(is_empty, 0)

    def to_dense(self) -> Tensor:
        dense = self.values.new_zeros(self.shape)
        dense[self.pattern.rows, self.pattern.columns] = self.values
        return dense


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: Sparse, dense: Tensor) -> Tensor:
        ctx.matrix = matrix
        return matrix.multiply(dense)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor]:
        return None, ctx.matrix.transposed.multiply(grad)
