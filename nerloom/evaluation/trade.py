"""Choosing a cascade's threshold: the cheapest at which dev data shows that it loses nothing that matters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import sqrt

from nerloom.corpus.document import Document
from nerloom.evaluation.scores import score

THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)
EVERYTHING = 1.0
"""The threshold at which the encoder reads every sentence."""
_MOST_SEEN_LOSS, _MOST_LIKELY_LOSS = 0.001, 0.003
_ONE_SIDED_90 = 1.28
_UNSEEN_CHANGES = 3
"""So that a dev set on which nothing changed, since it is small, proves nothing."""

Tagging = Callable[[float, bool], tuple[Sequence[Document], float]]
"""From a threshold and `as_deployed`, the tagged dev set and the share of it that the encoder read."""


@dataclass(frozen=True)
class Trial:
    threshold: float
    read: float
    f1: float
    as_deployed: bool
    """Or else from the stored states of whole passages, which costs no encoding."""


def choose_threshold(
    gold: Sequence[Document], tagging: Tagging, given: float | None
) -> tuple[float, list[Trial]]:
    """A threshold is tried as deployed only if it holds with whole passages, and no lower one has held."""
    full, _ = tagging(EVERYTHING, False)
    chosen, trials = given, []
    for threshold in sorted({0.0, *THRESHOLDS, given or 0.0, EVERYTHING}):
        found, read = tagging(threshold, False)
        as_deployed = threshold in (0, EVERYTHING)  # These cut no passage short.
        is_candidate = threshold == given or (chosen is None and is_as_good(gold, found, full))
        if is_candidate and not as_deployed:
            (found, read), as_deployed = tagging(threshold, True), True
            if chosen is None and is_as_good(gold, found, full):
                chosen = threshold
        trials.append(Trial(threshold, read, score(gold, found).f1, as_deployed))
    return EVERYTHING if chosen is None else chosen, trials


def is_as_good(gold: Sequence[Document], found: Sequence[Document], full: Sequence[Document]) -> bool:
    """Whether `found` is within 0.1 points of `full`, and within 0.3 allowing for chance.

    Each entity that only one of them has moves F1 by about 1 / (gold + predicted entities), either way.
    """
    ours, theirs, between = score(gold, found), score(gold, full), score(full, found)
    changes = between.gold + between.predicted - 2 * between.correct + _UNSEEN_CHANGES
    loss, error = theirs.f1 - ours.f1, sqrt(changes) / max(theirs.gold + theirs.predicted, 1)
    return loss <= _MOST_SEEN_LOSS and loss + _ONE_SIDED_90 * error <= _MOST_LIKELY_LOSS
