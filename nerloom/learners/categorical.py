"""What the scikit-learn classifiers share: columns of strings or codes as a feature matrix."""

from itertools import count, repeat
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nerloom.base.arrays import Ints
from nerloom.learners.base import UNSEEN


class CategoricalClassifier(ClassifierMixin, BaseEstimator):
    """A classifier for which every cell of X is a category, whatever its type.

    Fitting sets `classes_`, `feature_count_`, and `categories_`: for each column, its values' features.
    """

    def _learn_categories(self, X: ArrayLike, y: ArrayLike) -> tuple[Ints, Ints]:
        """For `fit`: the (rows, columns) features, numbered across all columns, and the class numbers."""
        cells, labels = validate_data(self, _as_given(X), y, dtype=None)
        check_classification_targets(labels)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        numbers = count()
        self.categories_ = [
            dict(zip(dict.fromkeys(column.tolist()), numbers, strict=False)) for column in cells.T
        ]
        self.feature_count_ = next(numbers)
        return self._look_up(cells), classes.astype(np.int32)

    def _features(self, X: ArrayLike) -> Ints:
        """For `predict`: the features of X, with UNSEEN for values that `fit` did not see."""
        check_is_fitted(self)
        return self._look_up(validate_data(self, _as_given(X), dtype=None, reset=False))

    def _look_up(self, cells: NDArray[Any]) -> Ints:
        features = np.empty(cells.shape, np.int32)
        for column, numbers in enumerate(self.categories_):
            features[:, column] = list(map(numbers.get, cells[:, column].tolist(), repeat(UNSEEN)))
        return features

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = True
        return tags


def _as_given(X: ArrayLike) -> ArrayLike:
    """NumPy would turn a list's codes into strings if they stood beside any, and pad every string."""
    return np.array(X, dtype=object) if isinstance(X, list | tuple) else X
