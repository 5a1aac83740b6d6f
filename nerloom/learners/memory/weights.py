"""How much each column says about the class, by TiMBL's four measures."""

from typing import get_args

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import Doubles
from nerloom.learners.memory.settings import Weighting

WEIGHTINGS: tuple[Weighting, ...] = get_args(Weighting)
_ROUNDING_NOISE = 1e-12


def entropy(counts: NDArray[np.number]) -> Doubles:
    """In bits, of the distributions along the last axis."""
    shares = counts / counts.sum(axis=-1, keepdims=True)
    return np.sum(shares * np.log2(1 / np.where(shares > 0, shares, 1)), axis=-1)


def column_weights(counts: NDArray[np.int64]) -> Doubles:
    """A column's weight under each of WEIGHTINGS, from its (values, classes) table of counts."""
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    by_value, by_class, total = counts.sum(axis=1), counts.sum(axis=0), counts.sum()
    gain = entropy(by_class) - np.sum(by_value * entropy(counts)) / total
    if gain < _ROUNDING_NOISE:
        return np.zeros(len(WEIGHTINGS))
    expected = np.outer(by_value, by_class / total)
    chi_square = np.sum((counts - expected) ** 2 / expected)
    shared_variance = chi_square / (total * (min(counts.shape) - 1))
    return np.array([gain, gain / entropy(by_value), chi_square, shared_variance])
