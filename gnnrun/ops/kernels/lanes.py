"""A run of float32 numbers that Numba kernels keep in vector registers.

A plain loop loads and stores a row's running sum for every edge. With these it stays in registers,
and LLVM picks the instructions for the processor at hand. Positions count the elements of a
C-contiguous float32 array, and nothing checks their bounds.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

FAST = ("reassoc", "contract")


class Lanes(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Lanes({count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(ir.FloatType(), lanes.count))


def _address(context: Any, builder: Any, kind: Any, array: Any, position: Any, vector: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [position]), vector.as_pointer())


@intrinsic(prefer_literal=True)
def zeros(_: Any, count: Any) -> Any:
    """`count` must be a constant."""
    lanes = Lanes(count.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return ir.Constant(context.get_value_type(lanes), None)

    return lanes(count), generate


@intrinsic
def length(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_constant(types.intp, lanes.count)

    return types.intp(lanes), generate


@intrinsic
def add_scaled(_: Any, total: Any, factor: Any, array: Any, position: Any) -> Any:
    """`total + factor * array.flat[position : position + length(total)]`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums, scalar, source, start = arguments
        vector, index = sums.type, ir.IntType(32)
        loaded = builder.load(_address(context, builder, array, source, start, vector), align=4)
        first = builder.insert_element(ir.Constant(vector, None), scalar, index(0))
        to_every_lane = ir.Constant(ir.VectorType(index, vector.count), None)
        factors = builder.shuffle_vector(first, first, to_every_lane)
        return builder.fadd(sums, builder.fmul(factors, loaded, flags=FAST), flags=FAST)

    return total(total, types.float32, array, types.intp), generate


@intrinsic
def store(_: Any, lanes: Any, array: Any, position: Any) -> Any:
    """`array.flat[position : position + length(lanes)] = lanes`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, target, start = arguments
        address = _address(context, builder, array, target, start, values.type)
        builder.store(values, address, align=4)

    return types.void(lanes, array, types.intp), generate
