"""Array types, and ragged arrays held as the offsets at which their groups start."""

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]
Offsets = NDArray[np.int64]
CodePoints = NDArray[np.uint32]
Keys = NDArray[np.uint64]


def offsets_of(sizes: NDArray[np.integer] | list[int]) -> Offsets:
    """Where each group starts, followed by the total: sizes 2, 3 give 0, 2, 5."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def group_of(offsets: Offsets) -> Offsets:
    """The group that each item is in: offsets 0, 2, 5 give 0, 0, 1, 1, 1."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def select_groups(offsets: Offsets, chosen: Bools) -> tuple[Bools, Offsets]:
    """The items of the chosen groups as a mask, and those groups' offsets once the rest are gone."""
    sizes = np.diff(offsets)
    return np.repeat(chosen, sizes), offsets_of(sizes[chosen])


def code_points(text: str) -> CodePoints:
    """One item for each index of `text`, lone surrogates included."""
    return np.frombuffer(bytearray(text, "utf-32-le", "surrogatepass"), np.uint32)
