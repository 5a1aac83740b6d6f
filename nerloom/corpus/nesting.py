"""Overlapping entities, as layers that are each flat."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

from nerloom.corpus.document import Document
from nerloom.corpus.overlaps import flatten
from nerloom.corpus.source import Corpus, dropped_entity

Mode = Literal["auto", "keep", "outermost", "innermost"]
_MOST_LAYERS = 4
_STRAY_SHARE, _STRAY_COUNT = 0.02, 10
"""Overlaps that are fewer than either are slips, or at any rate too few to learn from."""


@dataclass(frozen=True)
class Nesting:
    """How the entities of a model may overlap."""

    layers: int = 1
    crossing: bool = False
    """Whether two may overlap without one holding the other."""
    repeating: bool = False
    """Whether one stretch of text may have two labels."""

    def remarks(self) -> list[str]:
        return [f"The entities nest, so the model has {self.layers} layers."] * (self.layers > 1)


FLAT = Nesting()


def layers_of[Named: tuple[Any, ...]](entities: list[Named], count: int) -> list[list[Named]]:
    """The outermost, and then for each further layer the innermost of those that no layer has yet.

    A layer is filled up with the earlier layers' entities, so that its learner has all that it can hold.
    """
    outermost, left = flatten(entities)
    layers = [outermost]
    for _ in range(count - 1):
        layers.append(
            _those_that_fit([*sorted(left, key=_length), *sorted(entities, key=_length)])
            if left
            else outermost
        )
        taken = set(layers[-1])
        left = [entity for entity in left if entity not in taken]
    return layers


def nesting_of(documents: Sequence[Document], mode: Mode) -> Nesting:
    """What a model of these documents is to find."""
    if mode not in ("auto", "keep"):
        return FLAT
    total = sum(len(each.entities) for each in documents)
    stray = 1 if mode == "keep" else max(_STRAY_COUNT, _STRAY_SHARE * total)
    overlapping = [each.entities for each in documents if flatten(each.entities)[1]]

    def lost(count: int) -> int:
        return sum(len(set(each).difference(*layers_of(each, count))) for each in overlapping)

    layers = next((count for count in range(1, _MOST_LAYERS) if lost(count) < stray), _MOST_LAYERS)
    pairs = [pair for each in overlapping for pair in pairwise(each)] if layers > 1 else []
    crossing = sum(one.start < other.start < one.end < other.end for one, other in pairs)
    return Nesting(layers, crossing >= stray, sum(one[:2] == other[:2] for one, other in pairs) >= stray)


def as_learnt(corpus: Corpus, mode: Mode, nesting: Nesting) -> Corpus:
    """With just the entities that the layers hold. The others are listed as dropped."""
    if nesting.layers == 1 and mode != "innermost":
        return corpus.flattened()
    reason = "it holds a shorter span" if mode == "innermost" else "it overlaps too many other spans"
    documents, dropped = [], list(corpus.dropped)
    for document in corpus.documents:
        entities = document.entities
        if mode == "innermost":
            kept = set(_those_that_fit(sorted(entities, key=_length)))
        else:
            kept = set().union(*layers_of(entities, nesting.layers))
        documents.append(document.with_entities([each for each in entities if each in kept]))
        dropped += [dropped_entity(document, each, reason) for each in entities if each not in kept]
    return Corpus(documents, dropped, corpus.repairs)


def _length(entity: tuple[Any, ...]) -> int:
    return entity[1] - entity[0]


def _those_that_fit[Named: tuple[Any, ...]](by_priority: Iterable[Named]) -> list[Named]:
    """In the order of the text."""
    taken: set[int] = set()
    kept = []
    for entity in by_priority:
        if taken.isdisjoint(places := range(entity[0], entity[1])):
            taken.update(places)
            kept.append(entity)
    return sorted(kept, key=lambda entity: entity[0])
