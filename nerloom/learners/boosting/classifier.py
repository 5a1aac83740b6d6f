"""AdaBoost.MH over stumps as a scikit-learn classifier."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_expit, softmax
from sklearn.utils import check_scalar

from nerloom.base.arrays import Doubles
from nerloom.learners.boosting.adaboost import Booster
from nerloom.learners.categorical import CategoricalClassifier


class BoostingClassifier(CategoricalClassifier):
    """Real AdaBoost.MH (Schapire and Singer 1999) over stumps that each test one (column, value).

    With m rows and K classes, a stump's outputs are smoothed by `smoothing` / mK. Fitting sets `stumps_`,
    and `rounds_`, which falls short of `rounds` only if no further stump helps.
    """

    def __init__(self, *, rounds: int = 5000, smoothing: float = 0.5) -> None:
        self.rounds = rounds
        self.smoothing = smoothing

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        check_scalar(self.rounds, "rounds", Integral, min_val=1)
        check_scalar(self.smoothing, "smoothing", Real, min_val=0, include_boundaries="neither")
        features, classes = self._learn_categories(X, y)
        weights = np.ones((len(classes), len(self.classes_)))
        booster = Booster(features, self.feature_count_, classes, weights, self.smoothing)
        booster.boost(self.rounds)
        self.stumps_, self.rounds_ = booster.stumps(), booster.rounds
        return self

    def decision_function(self, X: ArrayLike) -> Doubles:
        """The stumps' summed outputs for each class; with two classes, for the second alone."""
        scores = self._scores(X)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: ArrayLike) -> Doubles:
        """Each class's chance against all the others, normalised."""
        log_odds = self._scores(X) * self.stumps_.sharpness
        return softmax(log_expit(log_odds), axis=1)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def _scores(self, X: ArrayLike) -> Doubles:
        features = self._features(X)
        return self.stumps_.scores(features).astype(np.float64)
