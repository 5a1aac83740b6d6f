"""What the learners' kernels need from LLVM and Numba does not offer. Each `lanes.py` builds on this."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numpy.typing import DTypeLike, NDArray

_CACHE_LINE = 64
intrinsic: Any = extending.intrinsic  # Its type hints count the typing context as an argument.


def aligned(allocate: Callable[..., NDArray[Any]], rows: int, width: int, dtype: DTypeLike) -> NDArray[Any]:
    """A matrix from `np.zeros` or `np.empty` that starts on a cache line, so that no vector straddles two."""
    memory = allocate(rows * width + _CACHE_LINE // np.dtype(dtype).itemsize, dtype)
    skip = -memory.ctypes.data % _CACHE_LINE // memory.itemsize
    return memory[skip : skip + rows * width].reshape(rows, width)


def in_every_lane(builder: Any, vector: ir.VectorType, number: Any) -> Any:
    """Emit the instructions that fill a vector of this type with one number."""
    first = builder.insert_element(vector(None), number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, vector.count)(None))


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask the processor to start loading `array.flat[index]`, which changes no result."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        operands = [address, *map(cgutils.int32_t, (0, 3, 1))]  # to read, into every level, as data
        kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind), operands)

    return types.void(array, types.intp), generate
