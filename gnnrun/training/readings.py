"""Numbers that stay on the device until all of them can be read at once."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor


class Pending(NamedTuple):
    """The number `total / divisor`, of which `total` is a scalar that has not been read yet."""

    total: Tensor
    divisor: int = 1


Reading = float | Pending


def read_together(readings: Mapping[str, Reading]) -> dict[str, float]:
    """The same names with plain numbers. Every read waits for the device, so this makes one."""
    totals = [each.total for each in readings.values() if isinstance(each, Pending)]
    values = iter(_read(totals))
    return {
        name: next(values) / each.divisor if isinstance(each, Pending) else each
        for name, each in readings.items()
    }


def _read(scalars: list[Tensor]) -> list[float]:
    if all(scalar.is_cpu for scalar in scalars):
        return [scalar.item() for scalar in scalars]
    # Counts above 2²⁴ are exact only in float64, which Apple's GPUs lack.
    dtype = torch.float32 if scalars[0].is_mps else torch.float64
    return torch.stack([scalar.to(dtype) for scalar in scalars]).tolist()
