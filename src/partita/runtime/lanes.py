"""Short runs of numbers held in vector registers, for kernels (see runtime.kernels).

Numba vectorises only long loops. Summing scattered rows of sixteen numbers is a short one.
"""

import ctypes
import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

N_LANES, N_COMPARED, N_WORDS = 16, 64, 8

_VECTOR = ir.VectorType(ir.FloatType(), N_LANES)


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """An array that begins a line of the processor's cache, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    space = np.zeros(size + 64, np.uint8)
    address = ctypes.addressof(ctypes.c_char.from_buffer(space.data))
    return np.ndarray(shape, dtype, space, -address % 64)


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
    """`lanes + matrix[row]`, for a flat float32 matrix with sixteen columns."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.mul(args[2], args[2].type(N_LANES))
        return builder.fadd(
            args[0], Neighbours(context, builder, matrix, args[1], first, N_LANES).load()
        )

    return lanes(lanes, matrix, types.intp), generate


@intrinsic
def spill_lanes(typing: Any, lanes: Any, totals: Any) -> Any:
    """`totals += lanes`, for sixteen contiguous float64 numbers."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        run = Neighbours(context, builder, totals, args[1], ir.IntType(64)(0), N_LANES)
        run.store(builder.fadd(run.load(), builder.fpext(args[0], run.type)))

    return types.void(lanes, totals), generate


@intrinsic
def scale_two(typing: Any, out: Any, at: Any, numbers: Any, first: Any, factor: Any) -> Any:
    """`out[at : at + 2] = factor * numbers[first : first + 2]`, from float64 to flat float32."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        run = Neighbours(context, builder, out, args[0], args[1], 2)
        two = Neighbours(context, builder, numbers, args[2], args[3], 2).load()
        run.store(builder.fptrunc(builder.fmul(two, _repeated(builder, args[4], 2)), run.type))

    return types.void(out, types.intp, numbers, types.intp, types.float64), generate


@intrinsic
def count_equal(typing: Any, integers: Any, first: Any, second: Any) -> Any:
    """How many are equal in two runs of `N_COMPARED`, from flat places in a C-ordered array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        runs = [Neighbours(context, builder, integers, args[0], at, N_COMPARED) for at in args[1:]]
        return builder.ctpop(_equal(builder, runs[0].load(), runs[1].load()))

    return types.int64(integers, types.intp, types.intp), generate


@intrinsic
def where_equal(typing: Any, integers: Any, first: Any, value: Any) -> Any:
    """A bit for each of a run of `N_COMPARED` integers: whether it is `value`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        run = Neighbours(context, builder, integers, args[0], args[1], N_COMPARED)
        return _equal(builder, run.load(), _repeated(builder, args[2], N_COMPARED))

    return types.uint64(integers, types.intp, integers.dtype), generate


@intrinsic
def count_bits(typing: Any, word: Any) -> Any:
    """How many of a word's bits are set."""
    return types.int64(types.uint64), lambda context, builder, _, args: builder.ctpop(args[0])


@intrinsic
def add_shared_bits(typing: Any, counts: Any, at: Any, words: Any, first: Any, word: Any) -> Any:
    """Add to each of `N_WORDS` uint32 counts the bits that one of `words` shares with `word`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        totals = Neighbours(context, builder, counts, args[0], args[1], N_WORDS)
        run = Neighbours(context, builder, words, args[2], args[3], N_WORDS)
        shared = builder.and_(run.load(), _repeated(builder, args[4], N_WORDS))
        count = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(run.type, [run.type]), f"llvm.ctpop.v{N_WORDS}i64"
        )
        found = builder.trunc(builder.call(count, [shared]), totals.type)
        totals.store(builder.add(totals.load(), found))

    return types.void(counts, types.intp, words, types.intp, types.uint64), generate


class Neighbours:
    """`length` numbers in a C-ordered array, from the flat place `first`, as an LLVM vector."""

    def __init__(self, context: Any, builder: Any, kind: Any, array: Any, first: Any, length: int):
        if kind.layout != "C":
            raise TypeError("Vectors are read from C-ordered arrays only.")
        self._builder = builder
        self.type = ir.VectorType(context.get_data_type(kind.dtype), length)
        place = builder.gep(context.make_array(kind)(context, builder, array).data, [first])
        self._address = builder.bitcast(place, self.type.as_pointer())

    def load(self) -> Any:
        return self._builder.load(self._address, typ=self.type, align=1)

    def store(self, vector: Any) -> None:
        self._builder.store(vector, self._address, align=1)


def _equal(builder: Any, first: Any, second: Any) -> Any:
    return builder.bitcast(builder.icmp_unsigned("==", first, second), ir.IntType(N_COMPARED))


def _repeated(builder: Any, value: Any, length: int) -> Any:
    index, empty = ir.IntType(32), ir.VectorType(value.type, length)(ir.Undefined)
    first = builder.insert_element(empty, value, index(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(index, length)(None))
