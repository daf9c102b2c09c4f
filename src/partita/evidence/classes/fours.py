"""Arithmetic on four classes at once.

Loops over a handful of classes are too short for the compiler to vectorise, so these functions
name the vector instructions. A value is a tuple of four floats; arrays are C-contiguous float64,
and `at` is a position in the flattened array.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from partita.runtime.kernels import inline
from partita.runtime.lanes import Neighbours

WIDTH = 4
Lanes = tuple[float, float, float, float]

_TUPLE = types.UniTuple(types.float64, WIDTH)
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INDEX = ir.IntType(32)


def _to_vector(builder: Any, lanes: Any) -> Any:
    vector = _VECTOR(ir.Undefined)
    for i in range(WIDTH):
        vector = builder.insert_element(vector, builder.extract_value(lanes, i), _INDEX(i))
    return vector


def _to_tuple(context: Any, builder: Any, vector: Any) -> Any:
    values = [builder.extract_element(vector, _INDEX(i)) for i in range(WIDTH)]
    return context.make_tuple(builder, _TUPLE, values)


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        run = Neighbours(context, builder, array, arguments[0], arguments[1], WIDTH)
        return _to_tuple(context, builder, run.load())

    return _TUPLE(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        run = Neighbours(context, builder, array, arguments[0], arguments[1], WIDTH)
        run.store(_to_vector(builder, arguments[2]))

    return types.void(array, types.intp, _TUPLE), emit


def _lane_by_lane(instruction: str) -> Any:
    def typed(_: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            vectors = (_to_vector(builder, lanes) for lanes in arguments)
            return _to_tuple(context, builder, getattr(builder, instruction)(*vectors))

        return _TUPLE(_TUPLE, _TUPLE), emit

    return intrinsic(typed)


times, plus = _lane_by_lane("fmul"), _lane_by_lane("fadd")


@inline
def repeated(value: float) -> Lanes:
    return (value, value, value, value)


@inline
def summed(lanes: Lanes) -> float:
    return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3])
