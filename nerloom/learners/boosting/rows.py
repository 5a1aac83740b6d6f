"""Kernels over the training rows: the sums of their weights by feature, and changes to those sums.

A weight's sign is POSITIVE for the row's own class and NEGATIVE for every other label. `totals` and
`prices` are (sign, label). `sums` is (sign, slot, label), the W₊ and W₋ of each tracked feature, and
`mass` has a value for each feature. See search.py for what is tracked, and why.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from nerloom.base.arrays import Doubles, Ints, Offsets
from nerloom.base.kernels import kernel
from nerloom.learners.intrinsics import prefetch

POSITIVE, NEGATIVE = 0, 1
LIGHT = -1
_AHEAD = 8
# Numba tests every signed index for wrap-around, which would double the cost of the inner loops.
_unsigned = np.uint64


class Rows(NamedTuple):
    cells: Ints
    """(rows, columns): the slots of a row's tracked features, and then its light features."""
    tracked: Ints
    """How many of each row's cells are slots."""
    classes: Ints
    weights: Doubles
    """(rows, labels)."""


@kernel
def count_features(cells: Ints, counts: Offsets) -> None:
    """Count each feature's rows, after turning unknown ones into the last feature."""
    for row in range(len(cells)):
        for column in range(cells.shape[1]):
            if not 0 <= cells[row, column] < len(counts):
                cells[row, column] = len(counts) - 1
            counts[cells[row, column]] += 1


@kernel
def list_rows(cells: Ints, ends: Offsets, postings: Ints) -> None:
    """A counting sort: write each feature's rows into `postings`, from `ends[feature]` on."""
    for row in range(len(cells)):
        for column in range(cells.shape[1]):
            feature = _unsigned(cells[row, column])
            postings[_unsigned(ends[feature])] = row
            ends[feature] += 1


@kernel
def rescale(rows: Rows, factors: Doubles, totals: Doubles, sums: Doubles) -> None:
    """Multiply every weight by `factors[sign, label]`, and add it to `totals` and its row's `sums`."""
    _, _, classes, weights = rows
    amounts = np.empty(weights.shape[1])
    for row in range(len(weights)):
        for label in range(weights.shape[1]):
            sign = int(label != classes[row])
            weights[row, label] *= factors[sign, label]
            totals[sign, label] += weights[row, label]
            amounts[label] = weights[row, label]
        _add_to_slots(sums, rows, row, 0, amounts)


@kernel
def add_masses(rows: Rows, prices: Doubles, mass: Doubles) -> None:
    """Add each row's mass, Σ_labels weight × `prices[sign, label]`, to its light features."""
    cells, tracked, classes, weights = rows
    for row in range(len(cells)):
        row_mass = 0.0
        for label in range(weights.shape[1]):
            row_mass += weights[row, label] * prices[int(label != classes[row]), label]
        for place in range(tracked[row], cells.shape[1]):
            mass[_unsigned(cells[row, _unsigned(place)])] += row_mass


@kernel
def adopt(rows: Rows, chosen: Ints, slot_of: Ints, sums: Doubles) -> None:
    """In the chosen rows, which may repeat, move features that now have a slot to it, with their weight."""
    cells, tracked, _, weights = rows
    amounts = np.empty(weights.shape[1])
    for number, row in enumerate(chosen):
        _fetch_row(rows, chosen[min(number + _AHEAD, len(chosen) - 1)])
        first = tracked[row]
        for place in range(first, cells.shape[1]):
            slot = slot_of[cells[row, place]]
            if slot != LIGHT:
                cells[row, place] = cells[row, tracked[row]]
                cells[row, tracked[row]] = slot
                tracked[row] += 1
        for label in range(len(amounts)):
            amounts[label] = weights[row, label]
        _add_to_slots(sums, rows, row, first, amounts)


@kernel
def reweight(
    rows: Rows, chosen: Ints, factors: Doubles, totals: Doubles, sums: Doubles,
    prices: Doubles, mass: Doubles, threshold: float, risen: Ints,
) -> int:  # fmt: skip
    """Multiply the chosen rows' weights by `factors[sign, label]`, keeping `totals` and `sums` exact.

    `mass` hears only of rows that gain, so it stays a ceiling. Returns how many features it took past
    `threshold`; they are listed in `risen`.
    """
    cells, tracked, classes, weights = rows
    change = np.empty(weights.shape[1])
    count = 0
    for number, row in enumerate(chosen):
        _fetch_row(rows, chosen[min(number + _AHEAD, len(chosen) - 1)])
        gained = 0.0
        for label in range(len(change)):
            sign = int(label != classes[row])
            old = weights[row, label]
            weights[row, label] *= factors[sign, label]
            change[label] = weights[row, label] - old
            totals[sign, label] += change[label]
            gained += change[label] * prices[sign, label]
        _add_to_slots(sums, rows, row, 0, change)
        if gained > 0:
            for place in range(tracked[row], cells.shape[1]):
                feature = _unsigned(cells[row, _unsigned(place)])
                if mass[feature] < threshold <= mass[feature] + gained:
                    risen[count] = feature
                    count += 1
                mass[feature] += gained
    return count


@njit(inline="always")
def _add_to_slots(sums: Doubles, rows: Rows, row: int, first: int, amounts: Doubles) -> None:
    """Add an amount for each label to the row's slots from `first` on. Overwrites `amounts`."""
    own_class = _unsigned(rows.classes[row])
    positive, amounts[own_class] = amounts[own_class], 0.0  # so that the loop needs no branch
    for place in range(first, rows.tracked[row]):
        slot = _unsigned(rows.cells[row, _unsigned(place)])
        sums[POSITIVE, slot, own_class] += positive
        for label in range(len(amounts)):
            sums[NEGATIVE, slot, label] += amounts[label]


@njit(inline="always")
def _fetch_row(rows: Rows, row: int) -> None:
    """A feature's rows lie far apart, and waiting for each would take half of the time."""
    columns, labels = rows.cells.shape[1], rows.weights.shape[1]
    for place in (0, columns // 2, columns - 1):
        prefetch(rows.cells, row * columns + place)
    for label in (0, labels - 1):
        prefetch(rows.weights, row * labels + label)
    prefetch(rows.tracked, row)
    prefetch(rows.classes, row)
