"""Which of a teacher's labels for raw text are worth learning from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import Bools, Offsets


@dataclass(frozen=True)
class Thresholds:
    max_entropy: float
    min_distance: float
    min_confidence: float


def worth_keeping(
    assessment: Mapping[str, NDArray[Any]],
    sentence_starts: Offsets,
    thresholds: Thresholds,
    *,
    whole_sentences: bool,
) -> Bools:
    """A mask of tokens. A memory-based teacher must be sure and the token new to it; any other, just sure.

    A whole sentence is as sure as its least sure token, and as new as its newest.
    """
    if "entropy" in assessment:
        sure = assessment["entropy"] < thresholds.max_entropy
        new = assessment["distance"] >= thresholds.min_distance
    else:
        sure = assessment["confidence"] >= thresholds.min_confidence
        new = np.ones_like(sure)
    if not whole_sentences:
        return sure & new
    firsts = sentence_starts[:-1]
    return np.repeat(
        np.logical_and.reduceat(sure, firsts) & np.logical_or.reduceat(new, firsts), np.diff(sentence_starts)
    )
