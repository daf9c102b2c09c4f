"""Eight float32 sums held in one vector register, for kernels (see runtime.kernels).

Numba vectorises only long loops. Summing scattered rows of eight numbers is a short one.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

N_LANES = 8

_VECTOR = ir.VectorType(ir.FloatType(), N_LANES)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="PartitaLanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Any) -> None:
        super().__init__(manager, lanes, _VECTOR)


@intrinsic
def zero_lanes(typing: Any) -> Any:
    """`zero_lanes()`: eight zeros."""
    return _Lanes()(), lambda *_: ir.Constant(_VECTOR, None)


@intrinsic
def add_lanes(typing: Any, lanes: Any, matrix: Any, row: Any) -> Any:
    """`lanes + matrix[row]`, for a C-ordered float32 matrix with eight columns."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(matrix)(context, builder, args[1])
        first = builder.gep(array.data, [builder.mul(args[2], args[2].type(N_LANES))])
        return builder.fadd(args[0], builder.load(first, typ=_VECTOR, align=4))

    return lanes(lanes, matrix, types.intp), generate


@intrinsic
def spill_lanes(typing: Any, lanes: Any, totals: Any, at: Any) -> Any:
    """`totals[at : at + 8] += lanes`, for a contiguous float64 array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        wide = ir.VectorType(ir.DoubleType(), N_LANES)
        first = builder.gep(context.make_array(totals)(context, builder, args[1]).data, args[2:])
        address = builder.bitcast(first, wide.as_pointer())
        total = builder.fadd(builder.load(address, align=8), builder.fpext(args[0], wide))
        builder.store(total, address, align=8)

    return types.void(lanes, totals, types.intp), generate
