"""A vector of 32 unsigned 16-bit integers, as a value in Numba kernels.

Numba cannot prove that its arrays do not overlap, so it will not keep a short vector in a register
across a loop. These operations use LLVM's generic vectors, which it lowers to whatever the CPU has.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import models, register_model
from numpy.typing import NDArray

from nerloom.learners.intrinsics import aligned, in_every_lane, intrinsic

LANES = 32
LARGEST = 2**16 - 1
LaneRows = NDArray[np.uint16]

_VECTOR = ir.VectorType(ir.IntType(16), LANES)
_WIDE = ir.VectorType(ir.IntType(32), LANES)


class _Lanes(types.Type):
    pass


_lanes = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def lane_rows(count: int) -> LaneRows:
    """An uninitialised (count, LANES) array in which no row straddles two cache lines."""
    return aligned(np.empty, count, LANES, np.uint16)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [arguments[1]])


@intrinsic
def load(_: Any, rows: Any, row: Any) -> Any:
    """`rows[row]`, of a C-contiguous array."""
    return _lanes(rows, types.intp), lambda *call: call[1].load(_address(*call), align=2)


@intrinsic
def store(_: Any, rows: Any, row: Any, vector: Any) -> Any:
    """`rows[row] = vector`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=2)

    return types.void(rows, types.intp, _lanes), emit


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """The number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return in_every_lane(builder, _VECTOR, arguments[0])

    return _lanes(types.uint16), emit


def _lanewise(emit: Callable[[Any, Any, Any], Any]) -> Any:
    """An operation on two vectors, from a function that emits its instructions."""

    @intrinsic
    def operation(_: Any, a: Any, b: Any) -> Any:
        return _lanes(_lanes, _lanes), lambda context, builder, signature, pair: emit(builder, *pair)

    return operation


@_lanewise
def add(builder: Any, a: Any, b: Any) -> Any:
    """`a + b`, which must not overflow."""
    return builder.add(a, b)


@_lanewise
def excess(builder: Any, a: Any, b: Any) -> Any:
    """`max(a - b, 0)`."""
    return builder.select(builder.icmp_unsigned(">", a, b), builder.sub(a, b), _VECTOR(0))


@_lanewise
def scale(builder: Any, a: Any, b: Any) -> Any:
    """`a * b // 2**16`."""
    product = builder.mul(builder.zext(a, _WIDE), builder.zext(b, _WIDE))
    return builder.trunc(builder.lshr(product, _WIDE(16)), _VECTOR)


@_lanewise
def lesser(builder: Any, a: Any, b: Any) -> Any:
    """`min(a, b)`."""
    return builder.select(builder.icmp_unsigned("<", a, b), a, b)


@_lanewise
def greater(builder: Any, a: Any, b: Any) -> Any:
    """`max(a, b)`, or LARGEST where they are equal and so neither is greater."""
    larger = builder.select(builder.icmp_unsigned(">", a, b), a, b)
    return builder.select(builder.icmp_unsigned("==", a, b), _VECTOR(LARGEST), larger)


@intrinsic
def at_most(_: Any, a: Any, b: Any) -> Any:
    """`a <= b`, as an integer with a bit for each lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.icmp_unsigned("<=", *arguments), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(_lanes, _lanes), emit


@intrinsic
def first_lane(_: Any, bits: Any) -> Any:
    """The lowest bit that is set."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.int64), emit
