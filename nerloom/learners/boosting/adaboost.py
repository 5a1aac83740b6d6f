"""Real AdaBoost.MH (Schapire and Singer 1999) over stumps that each test one feature."""

from collections import defaultdict

import numpy as np

from nerloom.arrays import Ints
from nerloom.learners.boosting.search import NEGATIVE, POSITIVE, Doubles, StumpSearch
from nerloom.learners.boosting.stumps import Stumps

_Y = np.array([[1.0], [-1.0]])
_MOST_DRIFT = 4.0
_LEAST_TOTAL = 1 / 16


class Booster:
    """Adds a stump a round, touching only the rows in the stump's smaller block.

    The larger block's output goes into the bias, and scales all weights by one factor for each (sign,
    label). The two signs' factors cancel in every Z, so the search need not hear of them.
    """

    def __init__(
        self, features: Ints, feature_count: int, classes: Ints, weights: Doubles, smoothing: float
    ) -> None:
        """`weights` is (rows, labels), at any scale, and is overwritten."""
        self.rounds = 0
        self._search = StumpSearch(features, feature_count, classes, weights)
        self._smoothing = smoothing / weights.size
        self._bias = np.zeros(weights.shape[1])
        self._vectors: dict[int, Doubles] = defaultdict(lambda: np.zeros(weights.shape[1]))
        self._factors = np.ones((2, weights.shape[1]))
        self._rebuilt_total = self._search.totals.sum()

    def boost(self, rounds: int) -> None:
        """Go on until there have been `rounds` rounds, or no stump helps."""
        while self.rounds < rounds and (feature := self._search.best()) is not None:
            self._add_stump(feature)
            self.rounds += 1

    def stumps(self) -> Stumps:
        features = sorted(self._vectors)
        vectors = np.array([self._vectors[feature] for feature in features], np.float32)
        return Stumps(
            self._bias.astype(np.float32), np.array(features, np.int32), vectors.reshape(-1, len(self._bias))
        )

    def _add_stump(self, feature: int) -> None:
        search = self._search
        rows = search.rows_with(feature)
        if common := 2 * len(rows) > len(search.weights):
            lacks = np.ones(len(search.weights), np.bool_)
            lacks[rows] = False
            rows = lacks.nonzero()[0].astype(np.int32)
        sums = search.weigh(rows)
        smaller, larger = self._output(sums), self._output(np.maximum(search.totals - sums, 0))
        present, absent = (larger, smaller) if common else (smaller, larger)
        self._bias += absent
        self._vectors[feature] += present - absent
        self._factors *= np.exp(-_Y * larger)
        search.reweight(rows, np.exp(_Y * (larger - smaller)))
        if search.drift > _MOST_DRIFT or search.totals.sum() < _LEAST_TOTAL * self._rebuilt_total:
            self._rebuild()

    def _output(self, sums: Doubles) -> Doubles:
        """½ ln((W₊ + e) / (W₋ + e)), with the weights normalised."""
        smoothed = sums * self._factors + self._smoothing * np.vdot(self._search.totals, self._factors)
        return 0.5 * np.log(smoothed[POSITIVE] / smoothed[NEGATIVE])

    def _rebuild(self) -> None:
        total = np.vdot(self._search.totals, self._factors)
        self._search.threshold /= total
        self._search.rebuild(self._factors / total)
        self._factors.fill(1)
        self._rebuilt_total = 1.0
