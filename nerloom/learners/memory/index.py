"""The training instances, factored so that a search does each piece of work once.

An instance is a few *types*, usually one for each position in the window. A type is a few *bundles*,
and a bundle is a *value* of each of a few columns. There are far fewer values than types, and fewer types
than instances. All three are numbered in one sequence, as the rows of the search's table of distances.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import Doubles, Ints, offsets_of

# Unsigned, which spares the kernels a test for negative indices at each look-up.
Indices = NDArray[np.uint32]

# Columns are joined while the result has at most this many distinct members for each training row.
_BUNDLES_PER_ROW = 0.01
_TYPES_PER_ROW = 0.3


class Index(NamedTuple):
    """What the kernels read. Equal instances are stored once, and sorted."""

    value_starts: Ints
    """Each column's first value, which stands for an unknown one; then the number of values."""
    distributions: Doubles
    """(values, classes): P(class | value), or zeros if unknown. Under overlap it has no columns."""
    columns: Indices
    """The columns in the order in which an instance's types and bundles spell them."""
    part_starts: Indices
    """Where each row's parts start in `parts`. A value is its own one part."""
    parts: Indices
    """The values, the values of each bundle, then the bundles of each type."""
    instances: Indices
    """(instances, types in each)."""
    member_starts: Indices
    """Where each instance's training rows start in the next two."""
    member_rows: Indices
    member_classes: Indices


@dataclass(frozen=True, eq=False)
class _Factor:
    """Some columns, and the distinct combinations of their values."""

    position: int
    columns: list[int]
    codes: NDArray[np.integer]
    """Each training row's combination, numbered from 0."""
    size: int
    parts: list[_Factor]


def distinct_rows(matrix: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where each distinct row of numbers from 0 up first occurs, in sorted order, and each row's rank."""
    big_endian = np.ascontiguousarray(matrix, matrix.dtype.newbyteorder(">"))
    rows = big_endian.view(f"V{big_endian.itemsize * matrix.shape[1]}").ravel()
    return np.unique(rows, return_index=True, return_inverse=True)[1:]


def build_index(
    values: Ints, value_starts: Ints, distributions: Doubles, classes: Ints, positions: Sequence[int]
) -> Index:
    """Factor (columns, rows) `values`. The `positions` only say which columns are worth joining."""
    columns = [
        _Factor(position, [column], values[column] - start, end - start, [])
        for column, (position, (start, end)) in enumerate(zip(positions, pairwise(value_starts), strict=True))
    ]
    bundles = _join_small(columns, _BUNDLES_PER_ROW * len(classes))
    types = _join_small(bundles, _TYPES_PER_ROW * len(classes))
    types.sort(key=lambda factor: (abs(factor.position), -len(factor.columns)))

    first_row = dict(zip(columns, value_starts, strict=False))
    parts = [np.arange(value_starts[-1])[:, None]]
    for factor in (*bundles, *types):
        if factor not in first_row:
            first_row[factor] = sum(map(len, parts))
            example = np.empty(factor.size, np.intp)
            example[factor.codes] = np.arange(len(classes))
            parts.append(np.column_stack([part.codes[example] + first_row[part] for part in factor.parts]))
    part_counts = np.concatenate([np.full(*block.shape) for block in parts])

    rows = np.column_stack([factor.codes + first_row[factor] for factor in types]).astype(np.uint32)
    first, instance_of = distinct_rows(rows)
    members = np.argsort(instance_of, kind="stable")
    return Index(
        value_starts=value_starts,
        distributions=distributions,
        columns=np.array([column for factor in types for column in factor.columns], np.uint32),
        part_starts=offsets_of(part_counts).astype(np.uint32),
        parts=np.concatenate(parts, axis=None).astype(np.uint32),
        instances=rows[first],
        member_starts=offsets_of(np.bincount(instance_of)).astype(np.uint32),
        member_rows=members.astype(np.uint32),
        member_classes=classes[members].astype(np.uint32),
    )


def _join_small(factors: list[_Factor], limit: float) -> list[_Factor]:
    """Join each position's factors, smallest first, into as few as stay within `limit` combinations."""
    joined: list[_Factor] = []
    for factor in sorted(factors, key=lambda factor: (factor.position, factor.size)):
        if joined and (last := joined[-1]).position == factor.position and factor.size <= limit:
            codes, size = _renumber(last.codes * np.int64(factor.size) + factor.codes)
            if size <= limit:
                parts = [last] if last in factors else last.parts
                joined[-1] = _Factor(
                    last.position, last.columns + factor.columns, codes, size, [*parts, factor]
                )
                continue
        joined.append(factor)
    return joined


def _renumber(keys: NDArray[np.integer]) -> tuple[Ints, int]:
    """Each key's rank among the distinct keys, and how many there are."""
    if (largest := keys.max()) > 16 * len(keys):
        distinct, ranks = np.unique(keys, return_inverse=True)
        return ranks.astype(np.int32), len(distinct)
    present = np.zeros(largest + 1, np.bool_)
    present[keys] = True
    counted = np.cumsum(present, dtype=np.int32)
    return counted[keys] - 1, int(counted[-1])
