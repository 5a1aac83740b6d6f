"""Tag scores from features and dense vectors. Their columns are as lattice.py describes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import Floats, Ints, Offsets
from nerloom.learners.crf.lanes import LANES, load, store, zeros_like
from nerloom.learners.crf.lattice import inlined, kernel
from nerloom.learners.intrinsics import prefetch

Table = NDArray[np.int8]
_CACHED_ROWS = 4096
_BLOCK_TOKENS = 8


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Numba compiles again for a read-only array, such as a memory map, so kernels get only those."""
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view


@inlined
def weight_row(feature: int, unknown: int) -> int:
    """As an unsigned number UNSEEN is too large as well, so one comparison finds both kinds of unknown."""
    return min(np.int64(np.uint32(feature)), unknown)  # type: ignore[return-value]


@kernel
def weight_rows(features: Ints, row_of: Ints, rows: Ints) -> None:
    """rows = row_of[features], over flat arrays. The last of `row_of` is for unknowns."""
    for cell in range(len(features)):
        rows[cell] = row_of[np.uint64(weight_row(features[cell], len(row_of) - 1))]


@kernel
def sum_weights(features: Ints, weights: Floats, scores: Floats) -> None:
    """scores[t] = sum over columns c of weights[features[t, c]]. The last row, all zeros, is for unknowns."""
    unknown, columns = len(weights) - 1, features.shape[1]
    for token in range(len(features)):
        for lane in range(0, weights.shape[1], LANES):
            even = odd = zeros_like(weights)  # Two sums, so that neither waits for the other.
            for column in range(1, columns, 2):
                even = even + load(weights, weight_row(features[token, column - 1], unknown), lane)
                odd = odd + load(weights, weight_row(features[token, column], unknown), lane)
            if columns % 2:
                even = even + load(weights, weight_row(features[token, columns - 1], unknown), lane)
            store(scores, token, lane, even + odd)


@kernel
def score_features(features: Ints, row_of: Ints, weights: Floats, scores: Floats) -> None:
    """`sum_weights` of `row_of[features]`, a few tokens at a time: their weights are fetched all at once."""
    rows = np.empty((_BLOCK_TOKENS, features.shape[1]), np.int32)
    unknown, width = len(row_of) - 1, weights.shape[1]
    for first in range(0, len(features), _BLOCK_TOKENS):
        size = min(_BLOCK_TOKENS, len(features) - first)
        for token in range(size):
            for column in range(features.shape[1]):
                row = row_of[np.uint64(weight_row(features[first + token, column], unknown))]
                rows[token, column] = row
                prefetch(weights, row * width)
        sum_weights(rows[:size], weights, scores[first : first + size])


@inlined
def add_product(vector: Floats, weights: Floats, first: int, scores: Floats, row: int) -> None:
    """scores[row] += vector @ weights[first : first + len(vector)]."""
    size = len(vector)
    for lane in range(0, weights.shape[1], LANES):
        a = b = c = d = zeros_like(weights)
        for quarter in range(size // 4):
            at = 4 * quarter
            a = a + load(weights, first + at, lane) * vector[at]
            b = b + load(weights, first + at + 1, lane) * vector[at + 1]
            c = c + load(weights, first + at + 2, lane) * vector[at + 2]
            d = d + load(weights, first + at + 3, lane) * vector[at + 3]
        for at in range(size - size % 4, size):
            a = a + load(weights, first + at, lane) * vector[at]
        store(scores, row, lane, (a + b) + (c + d) + load(scores, row, lane))


@inlined
def read_vector(table: Table, row: int, scale: float, vector: Floats) -> None:
    for at in range(len(vector)):
        vector[at] = np.float32(table[row, at]) * np.float32(scale)


@kernel
def add_dense(
    table: Table, scale: float, rows: Ints, offsets: Offsets, weights: Floats, starts: Offsets, scores: Floats
) -> None:
    """scores[t] += sum over offsets o of scale * table[rows[t + o]] @ weights of o, within each sentence.

    `weights` is (offsets * dimensions, width). A row's products are kept in the slot of its low bits, where
    the commonest words, which come first in a table, never meet.
    """
    dimensions, width = table.shape[1], weights.shape[1]
    held = np.empty(_CACHED_ROWS, np.int32)
    slots = 1
    while slots < min(len(rows), _CACHED_ROWS):
        slots *= 2
    for slot in range(slots):
        held[slot] = -1
    products, vector = np.empty((slots * len(offsets), width), np.float32), np.empty(dimensions, np.float32)
    for sentence in range(len(starts) - 1):
        for token in range(starts[sentence], starts[sentence + 1]):
            row = rows[token]
            if not 0 <= row < len(table):
                continue
            slot = row & (slots - 1)
            is_new, held[slot] = held[slot] != row, row
            if is_new:
                read_vector(table, row, scale, vector)
            for view in range(len(offsets)):
                product, reader = slot * len(offsets) + view, token - offsets[view]
                if is_new:
                    for lane in range(0, width, LANES):
                        store(products, product, lane, 0.0)
                    add_product(vector, weights, view * dimensions, products, product)
                if starts[sentence] <= reader < starts[sentence + 1]:
                    for lane in range(0, width, LANES):
                        store(
                            scores, reader, lane, load(scores, reader, lane) + load(products, product, lane)
                        )
