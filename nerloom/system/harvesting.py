"""Which of a teacher's labels for raw text are worth learning from."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import Bools, Offsets
from nerloom.learners.base import Learner, Thresholds


def worth_keeping(
    teacher: type[Learner],
    assessment: Mapping[str, NDArray[Any]],
    sentence_starts: Offsets,
    thresholds: Thresholds,
    *,
    whole_sentences: bool,
) -> Bools:
    """A mask of tokens. The teacher must be sure of a token, and the token new to it, by its own rule.

    A whole sentence is as sure as its least sure token, and as new as its newest.
    """
    sure, new = teacher.sure_and_new(assessment, thresholds)
    if not whole_sentences:
        return sure & new
    firsts = sentence_starts[:-1]
    return np.repeat(
        np.logical_and.reduceat(sure, firsts) & np.logical_or.reduceat(new, firsts), np.diff(sentence_starts)
    )
