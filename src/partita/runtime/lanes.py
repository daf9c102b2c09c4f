"""Short runs of numbers held in vector registers, for kernels (see runtime.kernels).

Numba vectorises only long loops. Summing scattered rows of sixteen numbers is a short one.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

N_LANES, N_COMPARED = 16, 64

_VECTOR = ir.VectorType(ir.FloatType(), N_LANES)


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """An array that begins a line of the processor's cache, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    space = np.zeros(size + 64, np.uint8)
    return np.ndarray(shape, dtype, space, -space.__array_interface__["data"][0] % 64)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="PartitaLanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Any) -> None:
        super().__init__(manager, lanes, _VECTOR)


@intrinsic
def zero_lanes(typing: Any) -> Any:
    """`zero_lanes()`: sixteen zeros."""
    return _Lanes()(), lambda *_: ir.Constant(_VECTOR, None)


@intrinsic
def add_lanes(typing: Any, lanes: Any, matrix: Any, row: Any) -> Any:
    """`lanes + matrix[row]`, for a C-ordered float32 matrix with sixteen columns."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(matrix)(context, builder, args[1])
        first = builder.gep(array.data, [builder.mul(args[2], args[2].type(N_LANES))])
        return builder.fadd(args[0], builder.load(first, typ=_VECTOR, align=4))

    return lanes(lanes, matrix, types.intp), generate


@intrinsic
def spill_lanes(typing: Any, lanes: Any, totals: Any) -> Any:
    """`totals += lanes`, for sixteen contiguous float64 numbers."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        wide = ir.VectorType(ir.DoubleType(), N_LANES)
        first = context.make_array(totals)(context, builder, args[1]).data
        address = builder.bitcast(first, wide.as_pointer())
        total = builder.fadd(builder.load(address, align=8), builder.fpext(args[0], wide))
        builder.store(total, address, align=8)

    return types.void(lanes, totals), generate


@intrinsic
def count_equal(typing: Any, integers: Any, first: Any, second: Any) -> Any:
    """How many are equal in two runs of `N_COMPARED`, from flat places in a C-ordered array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(integers)(context, builder, args[0]).data
        vector = ir.VectorType(context.get_data_type(integers.dtype), N_COMPARED)
        runs = [builder.load(builder.gep(data, [at]), typ=vector, align=1) for at in args[1:]]
        equal = builder.icmp_unsigned("==", *runs)
        return builder.ctpop(builder.bitcast(equal, ir.IntType(N_COMPARED)))

    return types.int64(integers, types.intp, types.intp), generate
