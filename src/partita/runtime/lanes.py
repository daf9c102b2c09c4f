"""Eight float32 sums held in one vector register, for kernels (see runtime.kernels).

Numba vectorises only long loops. Summing scattered rows of eight numbers is a short one.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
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
def add_lanes(typing: Any, lanes: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`lanes + matrix[row, column : column + 8]`, for a C-ordered float32 matrix."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(matrix)(context, builder, args[1])
        first = cgutils.get_item_pointer(context, builder, matrix, array, args[2:])
        return builder.fadd(args[0], builder.load(first, typ=_VECTOR, align=4))

    return lanes(lanes, matrix, types.intp, types.intp), generate


@intrinsic
def lane(typing: Any, lanes: Any, index: Any) -> Any:
    """`lanes[index]`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(*args)

    return types.float32(lanes, types.intp), generate
