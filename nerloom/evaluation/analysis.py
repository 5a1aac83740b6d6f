"""Scores taken apart: whether a gain is more than chance, which names are hard, what confidence buys."""

from bisect import bisect_left
from collections.abc import Sequence, Set
from typing import NamedTuple

import numpy as np

from nerloom.base.arrays import Offsets
from nerloom.corpus.document import Entity
from nerloom.corpus.splits import FEWEST_DOCUMENTS
from nerloom.evaluation.scores import Scores
from nerloom.text.tokens import Tokens

RESAMPLES = 1000


class Gain(NamedTuple):
    """A difference in F1, and its 95% interval."""

    f1: float
    low: float
    high: float


def unit_starts(tokens: Tokens) -> Offsets:
    """Where the units to resample start: documents, whose errors come together, or if few, sentences."""
    if len(tokens.text_starts) > FEWEST_DOCUMENTS:
        return tokens.text_starts[:-1]
    return np.append(0, tokens.starts[tokens.sentence_starts[1:-1]])


def paired_bootstrap(
    gold: Sequence[Entity], system: Sequence[Entity], baseline: Sequence[Entity], units: Offsets
) -> Gain:
    """Both systems are scored on the same resamples of the units."""

    def by_unit(entities: Sequence[Entity]) -> Offsets:
        starts = [entity.start for entity in entities]
        return np.bincount(units.searchsorted(starts, "right") - 1, minlength=len(units))

    sides = (gold, system, _correct(gold, system), baseline, _correct(gold, baseline))
    counts = np.array([by_unit(entities) for entities in sides])

    def gain(weights: Offsets) -> float:
        wanted, *others = (counts @ weights).tolist()
        return Scores(wanted, *others[:2]).f1 - Scores(wanted, *others[2:]).f1

    random, size = np.random.default_rng(0), len(units)
    gains = [gain(np.bincount(random.integers(size, size=size), minlength=size)) for _ in range(RESAMPLES)]
    return Gain(gain(np.ones(size, np.int64)), *np.quantile(gains, [0.025, 0.975]).tolist())


def scores_by_familiarity(
    gold: Sequence[Entity], predicted: Sequence[Entity], trained_names: Set[str]
) -> tuple[Scores, Scores]:
    """For names that are entities in the training data, whatever their case and label, and for the rest."""
    known = {name.casefold() for name in trained_names}

    def scores(seen: bool) -> Scores:
        wanted, found = (
            [each for each in side if (each.text.casefold() in known) == seen] for side in (gold, predicted)
        )
        return Scores(len(wanted), len(found), len(_correct(wanted, found)))

    return scores(seen=True), scores(seen=False)


class Thresholds(NamedTuple):
    """The scores that `--threshold` would give."""

    gold: int
    steps: list[tuple[float, int, int]]
    """Each distinct confidence, rising, with the numbers of all and of correct predictions that reach it."""

    @classmethod
    def of(cls, gold: Sequence[Entity], predicted: Sequence[Entity]) -> Thresholds:
        sides = [
            np.sort([each.confidence or 0.0 for each in side])
            for side in (predicted, _correct(gold, predicted))
        ]
        levels = np.unique(sides[0])
        found, correct = ((len(side) - side.searchsorted(levels)).tolist() for side in sides)
        return cls(len(gold), list(zip(levels.tolist(), found, correct, strict=True)))

    def at(self, least: float) -> Scores:
        step = bisect_left(self.steps, least, key=lambda step: step[0])
        return Scores(self.gold, *(self.steps[step][1:] if step < len(self.steps) else (0, 0)))

    def best(self) -> float:
        """The lowest threshold, in hundredths, that gives the highest F1."""
        return max((step / 100 for step in range(100)), key=lambda least: self.at(least).f1)


def _correct(gold: Sequence[Entity], predicted: Sequence[Entity]) -> list[Entity]:
    wanted = {entity[:3] for entity in gold}
    return [entity for entity in predicted if entity[:3] in wanted]
