"""What a learner is asked about an entity, and what it answers."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from nerloom.base.arrays import Floats, Ints
from nerloom.corpus.document import Line
from nerloom.corpus.schemes import INSIDE, TagScheme


class Claim(NamedTuple):
    """That the tokens of a sentence from `first` to `end` are an entity with this label."""

    first: int
    end: int
    label: int


class Evidence(NamedTuple):
    """A feature in words, or a training example. A positive weight speaks for the entity."""

    weight: float
    text: str
    file: str = ""
    line: Line = 0


class Case(NamedTuple):
    """A learner's case for a claim. The evidence adds up to the score."""

    reason: str
    score: float
    evidence: Iterable[Evidence]


class Narrator(Protocol):
    """Puts a sentence's numbers into words, which a learner never sees."""

    def quote(self, first: int, end: int) -> str:
        """The text of some tokens."""

    def features(self, token: int, weights: Floats) -> Iterable[tuple[str, float]]:
        """Those that weigh anything, in words. `weights` has one for each column, then each dense block."""

    def example(self, row: int, tag: str, weight: float) -> Evidence:
        """A row of the training data, for a learner that `quotes_training_text`."""


def merged(weights: Iterable[tuple[str, float]]) -> list[Evidence]:
    """Features that read the same are one piece of evidence."""
    totals: dict[str, float] = defaultdict(float)
    for text, weight in weights:
        totals[text] += weight
    return [Evidence(weight, text) for text, weight in totals.items() if weight]


class Call(NamedTuple):
    """A choice at a token between the tag that a claim needs and one that would undo it."""

    token: int
    tag: int
    rival: int


@dataclass(frozen=True)
class Surroundings:
    """For learners that score token by token: the tags around a claim, changed if need be to spell it."""

    claim: Claim
    scheme: TagScheme
    first: int
    end: int
    tags: Ints
    """Of the sentence's tokens from `first` to `end`, which is past the token after the entity."""

    @classmethod
    def of(cls, claim: Claim, scheme: TagScheme, predicted: Ints, looks_back: int) -> Self:
        # One token more, since the first may be cut off from its entity and so get the wrong prefix.
        first, end = max(claim.first - max(looks_back, 1) - 1, 0), min(claim.end + 1, len(predicted))
        tags, starts = predicted[first:end], np.array([0, end - first])
        spans, wanted = (
            scheme.decode(tags, starts).tolist(),
            [claim.first - first, claim.end - first, claim.label],
        )
        if wanted not in spans:
            clear = [span for span in spans if span[1] <= wanted[0] or span[0] >= wanted[1]]
            tags = scheme.encode(np.array(sorted([*clear, wanted]), np.int32), starts)
        return cls(claim, scheme, first, end, tags)

    def closest_call(self, scores: Callable[[int], Any], *, legal_only: bool) -> Call:
        """The one with the least margin. Going on with the entity at the token after it undoes it too."""
        claim, scheme, calls = self.claim, self.scheme, []
        for token in range(claim.first, self.end):
            tag = int(self.tags[token - self.first])
            before = self.tags[token - self.first - 1] if token else 0
            undoes = (scheme.label_of == claim.label) & (scheme.prefix_of == INSIDE)
            if token < claim.end:
                undoes = np.arange(len(scheme)) != tag
            if token == claim.first and scheme.label_of[before] != claim.label:
                undoes &= scheme.label_of != claim.label
            if legal_only:
                undoes &= scheme.allowed[before]
            score = scores(token)
            rival = int(np.where(undoes, score, -np.inf).argmax())
            calls.append((score[tag] - score[rival], Call(token, tag, rival)))
        return min(calls)[1]

    def in_words(self, call: Call, narrator: Narrator) -> str:
        names, word = self.scheme.tags, narrator.quote(call.token, call.token + 1)
        return f"{names[call.tag]} against {names[call.rival]} at {word}, the closest call"
