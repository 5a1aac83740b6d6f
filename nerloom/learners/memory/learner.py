"""The memory-based learner of Hendrickx and van den Bosch (2003), which tags each token on its own."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import Bools, Floats, Ints
from nerloom.corpus.schemes import TagScheme
from nerloom.learners.base import Examples, Instances, Learner, Prediction, Thresholds
from nerloom.learners.evidence import Case, Claim, Narrator, Surroundings
from nerloom.learners.memory.memory import Memory, Neighbours, Verdicts
from nerloom.learners.memory.settings import Settings as MemorySettings
from nerloom.learners.memory.weights import entropy


@dataclass(frozen=True, eq=False)
class MemoryLearner(Learner):
    """Exact k-nearest neighbours over the feature matrix. Dense columns are ignored."""

    Settings = MemorySettings
    scheme_name = "IOB1"
    reads_sequences = False
    quotes_training_text = True

    memory: Memory
    settings: MemorySettings
    scheme: TagScheme

    @classmethod
    def fit(cls, examples: Examples, settings: MemorySettings, *, seed: int = 0) -> Self:
        memory = Memory.build(
            examples.instances.features,
            examples.tags,
            class_count=len(examples.scheme),
            positions=[column.position for column in examples.instances.columns],
            metric=settings.metric,
            trusted=None if settings.reweigh else len(examples.tags) - examples.harvested,
        )
        return cls(memory, settings, examples.scheme)

    def predict(self, instances: Instances) -> Prediction:
        verdicts = self.memory.classify(instances.features, self.settings)
        confidence = _confidence(verdicts)
        return Prediction.from_tags(verdicts.classes, confidence, self.scheme, instances.sentence_starts)

    def assess(self, instances: Instances) -> dict[str, NDArray[Any]]:
        """Adds the `entropy` of the weighted votes, in bits, and the `distance` to the nearest instance.

        That distance is under gain-ratio weights, so that one threshold suits every weighting.
        """
        verdicts = self.memory.classify(instances.features, self.settings)
        distance = verdicts.distance
        if self.settings.weighting != "gain_ratio":
            distance = self.memory.nearest_distance(instances.features, "gain_ratio")
        return {
            "tag": verdicts.classes,
            "confidence": _confidence(verdicts),
            "entropy": entropy(verdicts.shares),
            "distance": distance,
        }

    @classmethod
    def sure_and_new(cls, assessment: Mapping[str, NDArray[Any]], limits: Thresholds) -> tuple[Bools, Bools]:
        return assessment["entropy"] < limits.max_entropy, assessment["distance"] >= limits.min_distance

    def cases(self, sentence: Instances, narrator: Narrator) -> Callable[[Claim], Case]:
        return partial(self._case, sentence, self.best_tags(sentence), narrator)

    def _case(self, sentence: Instances, predicted: Ints, narrator: Narrator, claim: Claim) -> Case:
        around = Surroundings.of(claim, self.scheme, predicted, looks_back=0)
        found = dict(enumerate(self.neighbours(sentence.excerpt(claim.first, around.end)), claim.first))
        call = around.closest_call(lambda at: found[at].votes / found[at].votes.sum(), legal_only=False)
        near = found[call.token]
        sides = (near.classes == call.tag) * 1 - (near.classes == call.rival)
        shares = near.weights / near.votes.sum() * sides
        evidence = (
            narrator.example(row, self.scheme.tags[voted], share)
            for row, voted, share in zip(
                near.rows.tolist(), near.classes.tolist(), shares.tolist(), strict=True
            )
            if share
        )
        reason = f"The nearest examples' share of the vote for {around.in_words(call, narrator)}:"
        return Case(
            reason, float((near.votes[call.tag] - near.votes[call.rival]) / near.votes.sum()), evidence
        )

    def neighbours(self, instances: Instances) -> list[Neighbours]:
        """For each row, the training rows that voted on its tag."""
        return list(self.memory.neighbours(instances.features, self.settings))

    @classmethod
    def try_settings(
        cls, examples: Examples, held_out: Instances, candidates: Sequence[MemorySettings], *, seed: int = 0
    ) -> Iterator[Ints]:
        """One memory serves every weighting, and one search every k and vote."""
        tags: dict[MemorySettings, Ints] = {}
        for same_memory in _grouped(candidates, "metric", "reweigh"):
            memory = cls.fit(examples, same_memory[0]).memory
            for same_search in _grouped(same_memory, "weighting"):
                tags.update(
                    zip(same_search, memory.classify_each(held_out.features, same_search), strict=True)
                )
        return (tags[settings] for settings in candidates)

    def save(self, folder: Path) -> None:
        (folder / "settings.json").write_text(json.dumps(asdict(self.settings)), encoding="utf-8")
        self.memory.save(folder)

    @classmethod
    def load(cls, folder: Path, scheme: TagScheme) -> Self:
        settings = MemorySettings(**json.loads((folder / "settings.json").read_bytes()))
        return cls(Memory.load(folder), settings, scheme)


def _confidence(verdicts: Verdicts) -> Floats:
    """The winner's share of the votes."""
    return verdicts.shares.max(axis=1).astype(np.float32)


def _grouped(candidates: Sequence[MemorySettings], *names: str) -> list[list[MemorySettings]]:
    key = attrgetter(*names)
    return [list(group) for _, group in groupby(sorted(candidates, key=key), key)]
