"""The exact search for the best stump, over sums that are kept up to date as weights change.

For one label, let P and N be the weight of all positive and negative rows, and a and b the shares of
each that have a feature. With c = √(PN), the feature's stump lowers Z by

    gain = Σ_labels 2c (1 − √(ab) − √((1 − a)(1 − b)))  ≤  Σ_labels 2c |a − b|  ≤  2 × mass,

where mass = Σ_labels c (a + b). So a light feature cannot win, and needs only a ceiling on its mass.
Once that passes a threshold, the feature is tracked: it gets a slot with its W₊ and W₋ for every label.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from nerloom.arrays import Ints, Offsets, offsets_of

Doubles = NDArray[np.float64]
POSITIVE, NEGATIVE = 0, 1
LIGHT = -1


class StumpSearch:
    """The weight of each (row, label), and the feature whose stump has the least Z under them."""

    def __init__(self, features: Ints, feature_count: int, classes: Ints, weights: Doubles) -> None:
        self.features, self.classes, self.weights = features, classes, weights
        self.starts = offsets_of(_count_rows(features, feature_count))
        self.rows = _list_rows(features, self.starts)
        self.threshold = np.inf
        self.rebuild(np.ones((2, weights.shape[1])))

    def rows_with(self, feature: int) -> Ints:
        return self.rows[self.starts[feature] : self.starts[feature + 1]]

    def weigh(self, rows: Ints) -> Doubles:
        """W₊ and W₋ of some rows, as (2, labels)."""
        return _weigh(rows, self.classes, self.weights)

    def rebuild(self, factors: Doubles) -> None:
        """Multiply all weights by `factors[sign, label]`, and start the sums afresh."""
        self.totals = _scale(factors, self.classes, self.weights)
        self.prices = _prices(self.totals)
        self.mass = np.zeros(len(self.starts) - 1)
        _add_masses(self.features, self.classes, self.weights, self.prices, self.mass)
        self.slot_of = np.full(len(self.mass), LIGHT, np.int32)
        self.tracked = np.empty(0, np.int32)
        self.sums = np.zeros((0, *self.totals.shape))
        self.risen = np.empty(len(self.mass), np.int32)
        self._track((self.mass >= self.threshold).nonzero()[0].astype(np.int32))

    @property
    def drift(self) -> float:
        """The most by which a mass can have outgrown its ceiling, which is held at the last prices."""
        live = self.prices > 0
        return float((_prices(self.totals)[live] / self.prices[live]).max(initial=1))

    def best(self) -> int | None:
        """The feature with the least Z, or None if no stump does better than a constant."""
        least_gain = 1e-12 * self.totals.sum()
        while True:
            slot, gain = _best_slot(self.sums[: len(self.tracked)], self.totals)
            needed = max(gain, least_gain) / (2 * self.drift)
            if self.threshold <= needed:
                return int(self.tracked[slot]) if gain > least_gain else None
            self.threshold = max(0.8 * needed, min(self.threshold, self.totals.sum()) / 4)
            self._track(
                ((self.mass >= self.threshold) & (self.slot_of == LIGHT)).nonzero()[0].astype(np.int32)
            )

    def reweight(self, rows: Ints, factors: Doubles) -> None:
        """Multiply the weights of some rows by `factors[sign, label]`."""
        count = _reweight(
            rows, factors, self.features, self.classes, self.weights, self.totals,
            self.slot_of, self.sums, self.prices, self.mass, self.threshold, self.risen,
        )  # fmt: skip
        if count:
            self._track(self.risen[:count])

    def _track(self, features: Ints) -> None:
        first, end = len(self.tracked), len(self.tracked) + len(features)
        if end > len(self.sums):
            self.sums = np.resize(self.sums, (end + end // 2, *self.totals.shape))
        self.tracked = np.concatenate([self.tracked, features])
        self.slot_of[features] = np.arange(first, end)
        _weigh_features(features, self.starts, self.rows, self.classes, self.weights, self.sums[first:end])


def _prices(totals: Doubles) -> Doubles:
    """The mass of a unit of weight, c/P and c/N; nothing for a label that lacks either sign."""
    if totals.min() > 0:
        return np.sqrt(totals[::-1] / totals)
    return np.sqrt(np.divide(totals[::-1], totals, out=np.zeros_like(totals), where=totals.min(axis=0) > 0))


@njit(nogil=True, cache=True)
def _count_rows(features: Ints, feature_count: int) -> Offsets:
    counts = np.zeros(feature_count, np.int64)
    for feature in features.ravel():
        if feature >= 0:
            counts[feature] += 1
    return counts


@njit(nogil=True, cache=True)
def _list_rows(features: Ints, starts: Offsets) -> Ints:
    rows = np.empty(starts[-1], np.int32)
    ends = starts.copy()
    for row in range(len(features)):
        for feature in features[row]:
            if feature >= 0:
                rows[ends[feature]] = row
                ends[feature] += 1
    return rows


@njit(nogil=True, cache=True)
def _scale(factors: Doubles, classes: Ints, weights: Doubles) -> Doubles:
    totals = np.zeros(factors.shape)
    for row in range(len(weights)):
        for label in range(weights.shape[1]):
            sign = int(label != classes[row])
            weights[row, label] *= factors[sign, label]
            totals[sign, label] += weights[row, label]
    return totals


@njit(nogil=True, cache=True)
def _add_masses(features: Ints, classes: Ints, weights: Doubles, prices: Doubles, mass: Doubles) -> None:
    for row in range(len(weights)):
        row_mass = 0.0
        for label in range(weights.shape[1]):
            row_mass += weights[row, label] * prices[int(label != classes[row]), label]
        for feature in features[row]:
            if feature >= 0:
                mass[feature] += row_mass


@njit(nogil=True, cache=True)
def _weigh(rows: Ints, classes: Ints, weights: Doubles) -> Doubles:
    sums = np.zeros((2, weights.shape[1]))
    for row in rows:
        for label in range(weights.shape[1]):
            sums[int(label != classes[row]), label] += weights[row, label]
    return sums


@njit(nogil=True, cache=True)
def _weigh_features(
    features: Ints, starts: Offsets, rows: Ints, classes: Ints, weights: Doubles, sums: Doubles
) -> None:
    for slot, feature in enumerate(features):
        found = _weigh(rows[starts[feature] : starts[feature + 1]], classes, weights)
        for sign in range(2):
            for label in range(weights.shape[1]):
                sums[slot, sign, label] = found[sign, label]


@njit(nogil=True, cache=True)
def _reweight(
    rows: Ints, factors: Doubles, features: Ints, classes: Ints, weights: Doubles, totals: Doubles,
    slot_of: Ints, sums: Doubles, prices: Doubles, mass: Doubles, threshold: float, risen: Ints,
) -> int:  # fmt: skip
    labels = weights.shape[1]
    change = np.zeros((2, labels))
    count = 0
    for row in rows:
        added_mass = 0.0
        for label in range(labels):
            sign = int(label != classes[row])
            old = weights[row, label]
            weights[row, label] *= factors[sign, label]
            change[sign, label] = weights[row, label] - old
            change[1 - sign, label] = 0.0
            totals[sign, label] += change[sign, label]
            added_mass += change[sign, label] * prices[sign, label]
        for feature in features[row]:
            if feature < 0:
                continue
            slot = slot_of[feature]
            if slot != LIGHT:
                for label in range(labels):
                    sums[slot, NEGATIVE, label] += change[NEGATIVE, label]
                sums[slot, POSITIVE, classes[row]] += change[POSITIVE, classes[row]]
            elif added_mass > 0 and mass[feature] < threshold:
                mass[feature] += added_mass
                if mass[feature] >= threshold:
                    risen[count] = feature
                    count += 1
    return count


@njit(nogil=True, cache=True)
def _best_slot(sums: Doubles, totals: Doubles) -> tuple[int, float]:
    whole = 0.0
    for label in range(totals.shape[1]):
        whole += np.sqrt(max(totals[POSITIVE, label] * totals[NEGATIVE, label], 0.0))
    best, best_gain = 0, 0.0
    for slot in range(len(sums)):
        split = 0.0
        for label in range(totals.shape[1]):
            p, n = sums[slot, POSITIVE, label], sums[slot, NEGATIVE, label]
            rest = (totals[POSITIVE, label] - p) * (totals[NEGATIVE, label] - n)
            split += np.sqrt(max(p * n, 0.0)) + np.sqrt(max(rest, 0.0))
        if 2 * (whole - split) > best_gain:
            best, best_gain = slot, 2 * (whole - split)
    return best, best_gain
