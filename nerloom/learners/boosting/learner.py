"""The boosted tagger of Yu, Carpuat and Wu (2006): stumps over a token's columns and the tags before it."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import Bools, Doubles, Floats, Ints, Offsets, group_of
from nerloom.corpus.schemes import TagScheme
from nerloom.evaluation.scores import span_f1
from nerloom.learners.base import Examples, Instances, Learner, Prediction
from nerloom.learners.boosting.adaboost import Booster
from nerloom.learners.boosting.decoding import beam_search
from nerloom.learners.boosting.stumps import Stumps
from nerloom.learners.evidence import Case, Claim, Narrator, Surroundings, merged

_LONGEST_HISTORY = 5
_FEWEST_HELD_OUT_ENTITIES = 100


@dataclass(frozen=True)
class BoostingSettings:
    rounds: int = 30_000
    """The most stumps; with `choose_rounds` off, exactly that many."""
    choose_rounds: bool = True
    """Choose by entity F1 on a tenth of the sentences, then train again on all of them."""
    history: int = 3
    """How many previous tags are features."""
    beam: int = 4
    """1 is the paper's greedy decoding."""
    smoothing: float = 0.5
    """What is added to each W₊ and W₋, as a multiple of a weight's first value."""

    def __post_init__(self) -> None:
        for name in ("rounds", "beam", "smoothing"):
            if not (value := getattr(self, name)) > 0:
                raise ValueError(f"{name} must be above 0, not {value}.")
        if not 0 <= self.history <= _LONGEST_HISTORY:
            raise ValueError(f"history must be from 0 to {_LONGEST_HISTORY}, not {self.history}.")


@dataclass(frozen=True, eq=False)
class BoostingLearner(Learner):
    """The history is gold in training and predicted in tagging. Dense columns are ignored."""

    Settings = BoostingSettings
    scheme_name = "IOB2"

    stumps: Stumps
    history: Floats
    """(tokens back, tags + 1, tags): what an earlier tag, or last the sentence's edge, adds to each tag."""
    scheme: TagScheme
    beam: int
    rounds: int
    """How many rounds it was trained for."""

    @classmethod
    def fit(cls, examples: Examples, settings: BoostingSettings, *, seed: int = 0) -> Self:
        # Boosting on with the held-out rows added would be quicker, but gains next to nothing from them.
        rounds = cls._choose_rounds(examples, settings, seed) if settings.choose_rounds else settings.rounds
        return next(cls._grow(examples, settings, [rounds]))

    @classmethod
    def _choose_rounds(cls, examples: Examples, settings: BoostingSettings, seed: int) -> int:
        # A small corpus is learnt by two rounds for each token in a name; later ones only cost time.
        most = min(settings.rounds, max(2 * int(np.count_nonzero(examples.tags)), 100))
        chosen = _hold_out(examples, seed)
        held_out, scheme = examples.sentences(chosen), examples.scheme
        gold = scheme.decode(held_out.tags, held_out.instances.sentence_starts)
        if len(gold) < _FEWEST_HELD_OUT_ENTITIES:
            return most
        candidates = [ceil(most / share) for share in (16, 8, 4, 2, 1)]
        learners = cls._grow(examples.sentences(~chosen), settings, candidates)
        f1 = [span_f1(gold, learner.predict(held_out.instances).spans) for learner in learners]
        return max(zip(f1, candidates, strict=True))[1]

    @classmethod
    def _grow(cls, examples: Examples, settings: BoostingSettings, stops: Iterable[int]) -> Iterator[Self]:
        """The learner as it stands after each of a rising series of rounds."""
        instances, tags, scheme = examples.instances, examples.tags, examples.scheme
        given, added = instances.feature_count, settings.history * (len(scheme) + 1)
        history_features = np.arange(given, given + added, dtype=np.int32).reshape(-1, len(scheme) + 1)
        features = np.hstack(
            [instances.features, _look_back(history_features, tags, instances.sentence_starts)]
        )
        booster = Booster(features, given + added, tags, _first_weights(examples), settings.smoothing)
        for rounds in stops:
            booster.boost(rounds)
            stumps = booster.stumps()
            history = stumps.vectors_of(history_features)
            yield cls(stumps.below(given), history, scheme, settings.beam, booster.rounds)

    def predict(self, instances: Instances) -> Prediction:
        scores, starts = self.stumps.scores(instances.features), instances.sentence_starts
        tags, chances = beam_search(
            scores, self.history, self.stumps.sharpness, self.scheme.allowed, starts, self.beam
        )
        return Prediction.from_tags(tags, chances, self.scheme, starts)

    def contributions(self, instances: Instances, tags: Ints) -> Floats:
        """(tokens, parts, tags): the parts of each score that the decoder sees on its way along `tags`.

        The parts are the columns of `instances`, then the tags 1, 2, ... tokens back, and last the bias.
        """
        columns = self.stumps.vectors_of(instances.features)
        history = _look_back(self.history, tags, instances.sentence_starts)
        bias = np.broadcast_to(self.stumps.bias, (len(tags), 1, len(self.scheme)))
        return np.concatenate([columns, history, bias], axis=1)

    def cases(self, sentence: Instances, narrator: Narrator) -> Callable[[Claim], Case]:
        return partial(self._case, sentence, self.best_tags(sentence), narrator)

    def _case(self, sentence: Instances, predicted: Ints, narrator: Narrator, claim: Claim) -> Case:
        around = Surroundings.of(claim, self.scheme, predicted, looks_back=len(self.history))
        parts = (
            self.contributions(sentence.excerpt(around.first, around.end), around.tags)
            * self.stumps.sharpness
        )
        call = around.closest_call(lambda token: parts[token - around.first].sum(axis=0), legal_only=True)
        own, width = parts[call.token - around.first], len(sentence.columns)
        differences = own[:, call.tag] - own[:, call.rival]
        weights = [
            *narrator.features(call.token, differences[:width]),
            ("the tags before it", float(differences[width:-1].sum())),
            ("the bias, which stands for the features that it lacks", float(differences[-1])),
        ]
        reason = f"The stumps' log odds for {around.in_words(call, narrator)}:"
        return Case(reason, float(differences.sum()), merged(weights))

    def save(self, folder: Path) -> None:
        (folder / "boosting.json").write_text(json.dumps({"beam": self.beam, "rounds": self.rounds}))
        np.save(folder / "history.npy", self.history)
        self.stumps.save(folder)

    @classmethod
    def load(cls, folder: Path, scheme: TagScheme) -> Self:
        numbers = json.loads((folder / "boosting.json").read_text())
        return cls(Stumps.load(folder), np.load(folder / "history.npy"), scheme, **numbers)


def _look_back(table: NDArray[Any], tags: Ints, sentence_starts: Offsets) -> NDArray[Any]:
    """For each token, `table[back, the tag back + 1 tokens before it]`; the sentence's edge is tag -1."""
    place = np.arange(len(tags)) - sentence_starts[group_of(sentence_starts)]
    found = np.empty((len(tags), len(table), *table.shape[2:]), table.dtype)
    for back, entries in enumerate(table):
        found[:, back] = entries[np.where(place > back, np.roll(tags, back + 1), -1)]
    return found


def _first_weights(examples: Examples) -> Doubles:
    """Equal, except that the harvested rows together weigh no more than the gold ones."""
    weights = np.ones((len(examples.tags), len(examples.scheme)))
    gold = len(weights) - examples.harvested
    if examples.harvested > gold:
        weights[gold:] = gold / examples.harvested
    return weights


def _hold_out(examples: Examples, seed: int) -> Bools:
    """A tenth of the gold sentences, in blocks, because neighbouring sentences share their names."""
    starts = examples.instances.sentence_starts[:-1]
    gold = len(examples.tags) - examples.harvested
    blocks = np.random.default_rng(seed).choice(100, 10, replace=False)
    return np.isin(100 * starts // max(gold, 1), blocks)
