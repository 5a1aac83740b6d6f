"""Sixteen numbers as one value, for Numba kernels.

A row of tag scores is too short for LLVM's loop vectoriser, which spends longer on its set-up than on
the row. These are LLVM's own vector types, which it lowers to whatever instructions the CPU has.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from nerloom.base.arrays import Floats
from nerloom.learners.intrinsics import aligned, in_every_lane, intrinsic

LANES = 16
_INDEX = ir.IntType(32)


def padded(count: int) -> int:
    """`count`, rounded up to whole vectors."""
    return -(-count // LANES) * LANES


def aligned_zeros(rows: int, width: int) -> Floats:
    """The data of an npy file is aligned too."""
    return aligned(np.zeros, rows, width, np.float32)


class Lanes(types.Type):
    """Supports `+ - * /` and `larger`, with another of its kind or a number on the right."""

    def __init__(self, dtype: types.Float) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES))


def _convert(context: Any, builder: Any, value: Any, source: Any, target: Lanes) -> Any:
    """Lanes of either precision, or a number to repeat, as `target`."""
    vector = context.get_value_type(target)
    if source == target:
        return value
    if isinstance(source, Lanes):
        return (builder.fpext if target.dtype == types.float64 else builder.fptrunc)(value, vector)
    return in_every_lane(builder, vector, context.cast(builder, value, source, target.dtype))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """A pointer to the lanes that start at (matrix, row, column), the first three arguments."""
    kind = signature.args[0]
    matrix = context.make_array(kind)(context, builder, arguments[0])
    index = [context.cast(builder, arguments[n], signature.args[n], types.intp) for n in (1, 2)]
    item = cgutils.get_item_pointer(context, builder, kind, matrix, index)
    return builder.bitcast(item, context.get_value_type(Lanes(kind.dtype)).as_pointer())


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column : column + LANES]` of a C-contiguous matrix, with no check of bounds."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return (Lanes(matrix.dtype)(matrix, row, column), generate) if matrix.layout == "C" else None


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    """The reverse of `load`, for lanes of either precision or a number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lanes = _convert(context, builder, arguments[3], signature.args[3], Lanes(matrix.dtype))
        builder.store(lanes, _address(context, builder, signature, arguments), align=4)

    return (types.void(matrix, row, column, value), generate) if matrix.layout == "C" else None


@intrinsic
def zeros_like(_: Any, matrix: Any) -> Any:
    """Lanes of zero, in the precision of `matrix`."""
    lanes = Lanes(matrix.dtype)
    return lanes(matrix), lambda context, *_: context.get_value_type(lanes)(None)


def _lane_by_lane(instruction: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            other = _convert(context, builder, arguments[1], signature.args[1], left)
            return instruction(builder, arguments[0], other)

        return left(left, right), generate

    return apply


def _across_lanes(instruction: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def fold(_: Any, lanes: Any) -> Any:
        def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            value = arguments[0]
            for distance in (8, 4, 2, 1):
                partners = ir.VectorType(_INDEX, LANES)([lane ^ distance for lane in range(LANES)])
                value = instruction(builder, value, builder.shuffle_vector(value, value, partners))
            return builder.extract_element(value, _INDEX(0))

        return lanes.dtype(lanes), generate

    return fold


def _arithmetic(name: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, left, right: getattr(builder, name)(left, right, flags=("contract",))


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _define(symbol: Callable[[Any, Any], Any], name: str) -> None:
    apply = _lane_by_lane(_arithmetic(name))

    @overload(symbol)
    def _(left: Any, right: Any) -> Any:
        def implementation(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implementation if isinstance(left, Lanes) else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
larger = _lane_by_lane(_larger)
largest = _across_lanes(_larger)
total = _across_lanes(_arithmetic("fadd"))
