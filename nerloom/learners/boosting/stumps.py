"""A fitted ensemble of stumps, folded into a bias and one vector a feature."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from nerloom.base.arrays import Floats, Ints
from nerloom.base.kernels import kernel

_UNTESTED = -1


@dataclass(frozen=True)
class Stumps:
    """A row scores `bias` plus the vector of each of its features that some stump tests."""

    bias: Floats
    features: Ints
    vectors: Floats
    """(features, labels)."""
    sharpness: np.float64
    """A score times this estimates the log odds of its label against all the others."""

    @cached_property
    def _vector_of(self) -> Ints:
        numbers = np.full(self.features.max(initial=0) + 1, _UNTESTED, np.int32)
        numbers[self.features] = np.arange(len(self.features))
        return numbers

    def scores(self, features: Ints) -> Floats:
        """(rows, labels), for a (rows, columns) matrix."""
        return _score_rows(features, self._vector_of, self.vectors, self.bias)

    def vectors_of(self, features: Ints) -> Floats:
        """What each feature adds, along a new last axis: zeros where no stump tests it."""
        vectors = _score_rows(
            features.reshape(-1, 1), self._vector_of, self.vectors, np.zeros_like(self.bias)
        )
        return vectors.reshape(*features.shape, len(self.bias))

    def below(self, feature_count: int) -> Self:
        """The same bias, with only the features numbered below `feature_count`."""
        kept = self.features < feature_count
        return replace(self, features=self.features[kept], vectors=self.vectors[kept])

    def save(self, folder: Path) -> None:
        for field in fields(self):
            np.save(folder / f"{field.name}.npy", getattr(self, field.name))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(*(np.load(folder / f"{field.name}.npy")[()] for field in fields(cls)))


@kernel
def _score_rows(features: Ints, vector_of: Ints, vectors: Floats, bias: Floats) -> Floats:
    """scores[row] = bias + Σ_columns vectors[vector_of[features[row, column]]], added in that order."""
    scores = np.empty((len(features), len(bias)), np.float32)
    for row in range(len(features)):
        for label in range(len(bias)):
            scores[row, label] = bias[label]
        for column in range(features.shape[1]):
            feature = features[row, column]
            if 0 <= feature < len(vector_of) and vector_of[feature] != _UNTESTED:
                for label in range(len(bias)):
                    scores[row, label] += vectors[vector_of[feature], label]
    return scores
