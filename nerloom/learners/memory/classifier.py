"""The memory-based learner as a scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any, Self

from numpy.typing import ArrayLike, NDArray

from nerloom.base.arrays import Doubles
from nerloom.learners.categorical import CategoricalClassifier
from nerloom.learners.memory.memory import Memory, Verdicts
from nerloom.learners.memory.settings import Metric, Settings, Vote, Weighting
from nerloom.learners.memory.weights import WEIGHTINGS


class MemoryClassifier(CategoricalClassifier):
    """Exact k-nearest neighbours over categorical columns, by the rules of TiMBL's IB1.

    `k` counts distinct distances, and every instance at those distances votes. `positions`, each
    column's offset in the window, only affects speed. After `fit`, `weights_` has each column's weight.
    """

    def __init__(
        self,
        *,
        metric: Metric = Settings.metric,
        weighting: Weighting = Settings.weighting,
        k: int = Settings.k,
        vote: Vote = Settings.vote,
        positions: Sequence[int] | None = None,
    ) -> None:
        self.metric = metric
        self.weighting = weighting
        self.k = k
        self.vote = vote
        self.positions = positions

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self.settings_ = Settings(self.metric, self.weighting, self.k, self.vote)
        features, classes = self._learn_categories(X, y)
        positions = [0] * self.n_features_in_ if self.positions is None else self.positions
        if len(positions) != self.n_features_in_:
            raise ValueError(
                f"positions has {len(positions)} offsets, but X has {self.n_features_in_} columns."
            )
        self.memory_ = Memory.build(
            features, classes, class_count=len(self.classes_), positions=positions, metric=self.metric
        )
        self.weights_ = self.memory_.weights[WEIGHTINGS.index(self.weighting)]
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        winners = self._classify(X).classes
        return self.classes_[winners]

    def predict_proba(self, X: ArrayLike) -> Doubles:
        """Each class's share of the weighted votes."""
        return self._classify(X).shares

    def _classify(self, X: ArrayLike) -> Verdicts:
        features = self._features(X)
        return self.memory_.classify(features, self.settings_)
