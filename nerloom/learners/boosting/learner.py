"""The boosted tagger of Yu, Carpuat and Wu (2006): stumps over a token's columns and the tags before it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from nerloom.arrays import Floats, Ints, Offsets, group_of
from nerloom.corpus.schemes import TagScheme
from nerloom.learners.base import Examples, Instances, Learner, Prediction
from nerloom.learners.boosting.adaboost import Booster
from nerloom.learners.boosting.decoding import beam_search
from nerloom.learners.boosting.stumps import Stumps


@dataclass(frozen=True)
class BoostingSettings:
    rounds: int = 5000
    choose_rounds: bool = True
    history: int = 3
    beam: int = 8


class BoostingLearner(Learner):
    Settings = BoostingSettings
    scheme_name = "IOB2"

    def __init__(self, stumps: Stumps, history: Floats, scheme: TagScheme, beam: int, rounds: int) -> None:
        self.stumps, self.history, self.scheme, self.beam, self.rounds = stumps, history, scheme, beam, rounds

    @classmethod
    def fit(cls, examples: Examples, settings: BoostingSettings, *, seed: int = 0) -> Self:
        instances, tag_count = examples.instances, len(examples.scheme)
        before = _tags_before(examples.tags, instances.sentence_starts, settings.history, tag_count)
        before += instances.feature_count + (tag_count + 1) * np.arange(settings.history, dtype=np.int32)
        count = instances.feature_count + (tag_count + 1) * settings.history
        booster = Booster(
            np.hstack([instances.features, before]),
            count,
            examples.tags,
            np.ones((len(instances), tag_count)),
            0.5,
        )
        booster.boost(settings.rounds)
        stumps = booster.stumps()
        history = stumps.vectors_of(np.arange(instances.feature_count, count, dtype=np.int32))
        history = history.reshape(settings.history, tag_count + 1, tag_count)
        return cls(
            stumps.below(instances.feature_count), history, examples.scheme, settings.beam, booster.rounds
        )

    def predict(self, instances: Instances) -> Prediction:
        scores, starts = self.stumps.scores(instances.features), instances.sentence_starts
        tags, confidence = beam_search(scores, self.history, self.scheme.allowed, starts, self.beam)
        return Prediction.from_tags(tags, confidence, self.scheme, starts)

    def save(self, folder: Path) -> None:
        (folder / "boosting.json").write_text(json.dumps({"beam": self.beam, "rounds": self.rounds}))
        np.save(folder / "history.npy", self.history)
        self.stumps.save(folder)

    @classmethod
    def load(cls, folder: Path, scheme: TagScheme) -> Self:
        numbers = json.loads((folder / "boosting.json").read_text())
        return cls(Stumps.load(folder), np.load(folder / "history.npy"), scheme, **numbers)


def _tags_before(tags: Ints, sentence_starts: Offsets, depth: int, edge: int) -> Ints:
    """(tokens, depth): the tag 1, 2, ... tokens back, or `edge` where that is before the sentence."""
    place = np.arange(len(tags)) - sentence_starts[group_of(sentence_starts)]
    before = np.empty((len(tags), depth), np.int32)
    for back in range(depth):
        before[:, back] = np.where(place > back, np.roll(tags, back + 1), edge)
    return before
