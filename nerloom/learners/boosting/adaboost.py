"""Real AdaBoost.MH (Schapire and Singer 1999) over stumps that each test one feature."""

import numpy as np

from nerloom.base.arrays import Doubles, Ints
from nerloom.learners.boosting.rows import NEGATIVE, POSITIVE
from nerloom.learners.boosting.search import StumpSearch
from nerloom.learners.boosting.stumps import Stumps

_Y = np.array([[1.0], [-1.0]])
_MOST_CANCELLATION = 1e-4
"""Running sums lose digits as they shrink: they are rebuilt when a total falls to this share."""
_CALIBRATION = 4.0
"""Held-out likelihood peaks at 4 to 5 on English and Chinese, from 6,000 to 650,000 rows."""


class Booster:
    """Adds a stump a round, touching only the rows in the smaller of the stump's two blocks.

    The larger block's output scales all weights by one factor for each (sign, label). The two signs'
    factors cancel in every Z, so they are kept here and the search need not hear of them.
    """

    def __init__(
        self, features: Ints, feature_count: int, classes: Ints, weights: Doubles, smoothing: float
    ) -> None:
        """Overwrites `features`, (rows, columns), and `weights`, (rows, labels) at any scale."""
        self.rounds = 0
        self._row_count, labels = weights.shape
        self._smoothing = smoothing / weights.size
        self._bias = np.zeros(labels)
        self._vectors: dict[int, Doubles] = {}
        self._search = StumpSearch(features, feature_count, classes, weights)
        self._factors = np.full((2, labels), 1 / self._search.totals.sum())
        self._rebuilt_totals = self._search.totals.copy()
        self._log_loss = 0.0

    def boost(self, rounds: int) -> None:
        """Go on until there have been `rounds` rounds, or no stump does better than a constant."""
        while self.rounds < rounds:
            if (feature := self._search.best()) is None:
                constant = self._output(self._search.totals)
                self._bias += constant
                self._reweight_all(constant)
                return
            self._add_stump(feature)
            self.rounds += 1

    def stumps(self) -> Stumps:
        """The ensemble so far."""
        features = sorted(self._vectors)
        vectors = np.array([self._vectors[feature] for feature in features], np.float32)
        # In theory a score is half the log odds. But scores go on growing with -ln(training loss) long
        # after they have stopped getting better, so dividing by that keeps the probabilities honest.
        sharpness = _CALIBRATION / max(-self._log_loss, _CALIBRATION / 2)
        return Stumps(
            self._bias.astype(np.float32),
            np.array(features, np.int32),
            vectors.reshape(-1, len(self._bias)),
            np.float64(sharpness),
        )

    def _add_stump(self, feature: int) -> None:
        search = self._search
        rows, sums = search.rows_with(feature), search.sums_of(feature)
        present, absent = self._output(sums), self._output(search.totals - sums)
        self._vectors[feature] = self._vectors.get(feature, 0) + present - absent
        self._bias += absent
        smaller, larger = present, absent
        if 2 * len(rows) > self._row_count:
            rows = np.delete(np.arange(self._row_count, dtype=np.int32), rows)
            smaller, larger = absent, present
        search.reweight(rows, np.exp(_Y * (larger - smaller)))
        self._reweight_all(larger)
        if (search.totals < _MOST_CANCELLATION * self._rebuilt_totals).any():
            search.rescale(self._factors)
            self._factors.fill(1)
            self._rebuilt_totals = search.totals.copy()

    def _reweight_all(self, output: Doubles) -> None:
        """Multiply every weight by exp(−y × output), and normalise."""
        self._factors *= np.exp(-_Y * output)
        z = (self._search.totals * self._factors).sum()
        self._factors /= z
        self._log_loss += np.log(z)

    def _output(self, sums: Doubles) -> Doubles:
        """A block's ½ ln((W₊ + e) / (W₋ + e))."""
        smoothed = np.maximum(sums, 0) * self._factors + self._smoothing
        return 0.5 * np.log(smoothed[POSITIVE] / smoothed[NEGATIVE])
