"""The exact search for the best stump, over sums that are kept up to date as weights change.

For one label, let P and N be the weight of all positive and all negative rows, a and b the shares of
each that have a feature, and c = √(PN). The feature's stump has a Z below a constant's by

    gain = Σ_labels g,    g = 2c (1 − √(ab) − √((1 − a)(1 − b))).

Call Σ_labels c (a + b) its mass. As g ≤ 2c (1 − √(1 − a − b)) and g ≤ 2c max(a, b),

    mass ≥ gain × max(1 − gain / (4 × the least c), ½).

So a light feature cannot win, and needs only a ceiling on its mass. One whose ceiling passes a threshold
is tracked from then on: it gets a slot with its W₊ and W₋. That is a few features in a hundred.
"""

import numpy as np

from nerloom.base.arrays import Doubles, Ints, offsets_of
from nerloom.base.kernels import kernel
from nerloom.learners.boosting import rows as kernels
from nerloom.learners.boosting.rows import LIGHT, NEGATIVE, POSITIVE, Rows

_ROUNDING = 1e-12
_TILE = 64
# These three trade passes over all the rows against tracking more features. None changes the result.
_MOST_DRIFT = 2.5
_HEADROOM = 0.8
_LONGEST_STEP = 64


class StumpSearch:
    """Holds the weight of each (row, label), and finds the feature whose stump has the least Z."""

    def __init__(self, features: Ints, feature_count: int, classes: Ints, weights: Doubles) -> None:
        """Takes over `features` and `weights`, and overwrites both."""
        counts = np.zeros(feature_count + 1, np.int64)
        kernels.count_features(features, counts)
        self._starts = offsets_of(counts)
        self._postings = np.empty(features.size, np.int32)
        kernels.list_rows(features, self._starts.copy(), self._postings)
        self._rows = Rows(features, np.zeros(len(features), np.int32), classes, weights)
        self._slot_of = np.full(len(counts), LIGHT, np.int32)
        self._risen = np.empty(len(counts), np.int32)
        self._mass = np.empty(len(counts))
        self._tracked: list[int] = []
        self._sums = np.zeros((2, 0, weights.shape[1]))
        self.rescale(np.ones((2, weights.shape[1])))

    def rows_with(self, feature: int) -> Ints:
        return self._postings[self._starts[feature] : self._starts[feature + 1]]

    def sums_of(self, feature: int) -> Doubles:
        """W₊ and W₋, as (sign, label), of a feature that `best` has returned."""
        return self._sums[:, self._slot_of[feature]]

    def best(self) -> int | None:
        """The feature with the least Z, or None if no stump does better than a constant."""
        roots = np.sqrt(self.totals.prod(axis=0))
        if not roots.any():
            return None
        least_gain = _ROUNDING * roots.sum()
        while True:
            slot, gain = _best_slot(self._sums, len(self._tracked), self.totals)
            rival_mass = max(gain * max(1 - gain / (4 * roots[roots > 0].min()), 0.5), least_gain / 2)
            if self._threshold * self._drift() <= rival_mass:
                return self._tracked[slot] if gain > least_gain else None
            self._lower_threshold(rival_mass)

    def reweight(self, chosen: Ints, factors: Doubles) -> None:
        """Multiply the weights of some rows by `factors[sign, label]`."""
        ceilings = self._prices, self._mass, self._threshold, self._risen
        if count := kernels.reweight(self._rows, chosen, factors, self.totals, self._sums, *ceilings):
            self._track(self._risen[:count])

    def rescale(self, factors: Doubles) -> None:
        """Multiply all weights by `factors[sign, label]`, and sum them afresh."""
        self.totals = np.zeros_like(factors)
        self._sums.fill(0)
        kernels.rescale(self._rows, factors, self.totals, self._sums)
        self._measure_masses()

    def _current_prices(self) -> Doubles:
        """The mass of a unit of weight, c/P and c/N; nothing for a label that lacks either sign."""
        return np.sqrt(self.totals[::-1] / np.where(self.totals > 0, self.totals, np.inf))

    def _drift(self) -> float:
        """Ceilings are held at the prices of their last measurement: the most that one has risen since."""
        return (self._current_prices() / np.where(self._prices > 0, self._prices, np.inf)).max()

    def _measure_masses(self) -> None:
        self._prices, self._threshold = self._current_prices(), np.inf
        self._mass.fill(0)
        self._mass[-1] = -np.inf  # no stump tests for an unknown feature
        kernels.add_masses(self._rows, self._prices, self._mass)

    def _lower_threshold(self, rival_mass: float) -> None:
        """In steps, since a better stump among the heaviest features may spare the others."""
        if self._drift() > _MOST_DRIFT:
            self._measure_masses()
        self._threshold = max(_HEADROOM * rival_mass / self._drift(), self._mass.max() / _LONGEST_STEP)
        if len(heavy := np.flatnonzero(self._mass >= self._threshold)):
            self._track(heavy.astype(np.int32))

    def _track(self, features: Ints) -> None:
        first, end = len(self._tracked), len(self._tracked) + len(features)
        if end > self._sums.shape[1]:
            self._sums = np.pad(self._sums[:, :first], [(0, 0), (0, end + end // 2 - first), (0, 0)])
        self._tracked += features.tolist()
        self._slot_of[features] = np.arange(first, end)
        self._mass[features] = -np.inf
        row_count = len(self._rows.cells)
        if 2 * (self._starts[features + 1] - self._starts[features]).sum() > row_count:
            chosen = np.arange(row_count, dtype=np.int32)
        else:
            chosen = np.concatenate([self.rows_with(feature) for feature in features])
        kernels.adopt(self._rows, chosen, self._slot_of, self._sums)


@kernel
def _best_slot(sums: Doubles, slots: int, totals: Doubles) -> tuple[int, float]:
    """The first slot with the least Z = 2 Σ_labels (√(W₊W₋) + √((P − W₊)(N − W₋))), and its gain.

    The roots are taken over flat tiles of slots, a loop that compiles to vector instructions.
    """
    labels = totals.shape[1]
    all_positive, all_negative, roots = np.empty((3, _TILE * labels))
    for cell in range(len(roots)):
        all_positive[cell] = totals[POSITIVE, cell % labels]
        all_negative[cell] = totals[NEGATIVE, cell % labels]
    constant = 0.0
    for label in range(labels):
        constant += np.sqrt(all_positive[label] * all_negative[label])
    best, least = 0, constant
    for first in range(0, slots, _TILE):
        end = min(first + _TILE, slots)
        positive, negative = sums[POSITIVE, first:end].ravel(), sums[NEGATIVE, first:end].ravel()
        for cell in range(len(positive)):
            absent = (all_positive[cell] - positive[cell]) * (all_negative[cell] - negative[cell])
            # A running sum that should be zero may have been rounded to just below it.
            roots[cell] = np.sqrt(abs(positive[cell] * negative[cell])) + np.sqrt(abs(absent))
        for slot in range(end - first):
            split = 0.0
            for label in range(labels):
                split += roots[np.uint64(slot * labels + label)]
            if split < least:
                best, least = first + slot, split
    return best, 2 * (constant - least)
