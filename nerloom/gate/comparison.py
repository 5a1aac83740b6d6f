"""Two models' scores on the text of a dev set that neither has learnt."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from math import sqrt
from typing import Self

from nerloom.corpus.document import Document
from nerloom.corpus.labels import labels_in
from nerloom.corpus.pieces import Mention, Pieces
from nerloom.evaluation.scores import Scores, judged
from nerloom.evaluation.selection import FEWEST_DEV_ENTITIES
from nerloom.model.model import Model

Mentions = dict[Mention, int]
"""Each with the number of its document."""


@dataclass(frozen=True)
class Answers:
    gold: Mentions
    found: Mentions

    @property
    def f1(self) -> float:
        """In points."""
        return 100 * Scores(len(self.gold), len(self.found), len(self.gold.keys() & self.found.keys())).f1

    def errors(self) -> Counter[tuple[int, int]]:
        """By document and name, since a model tends to get all mentions of a name right, or none."""
        documents = self.gold | self.found
        return Counter((documents[each], each.name) for each in self.gold.keys() ^ self.found.keys())

    def only(self, counts: Callable[[Mention], bool]) -> Self:
        sides = ({each: at for each, at in side.items() if counts(each)} for side in (self.gold, self.found))
        return type(self)(*sides)


@dataclass(frozen=True)
class Comparison:
    """Over the labels that the old model knows."""

    new: Answers
    old: Answers
    documents_with: dict[int, int]
    """The key of each piece that counts, and its document."""

    @classmethod
    def on(cls, dev: Sequence[Document], new: Model, old: Model) -> Self:
        pieces = Pieces(dev)
        unseen = ~(new.trained_on.pieces(dev, pieces) | old.trained_on.pieces(dev, pieces))
        counted = dict(compress(zip(pieces.keys.tolist(), pieces.document_of.tolist(), strict=True), unseen))

        # Annotations say nothing of a label that only rules give.
        labels = {*old.system.spec.labels, *labels_in(dev)}.intersection(old.labels)

        def mentions(annotated: Iterable[Document]) -> Mentions:
            pairs = zip(dev, annotated, strict=True)
            found = pieces.mentions(
                [each.with_entities(judged(each, it.entities, labels)) for each, it in pairs]
            )
            return {each: at for each, at in found.items() if each.piece in counted}

        gold = mentions(dev)
        of_new, of_old = (Answers(gold, mentions(model.tag_many(dev))) for model in (new, old))
        return cls(of_new, of_old, counted)

    def undisputed_by(self, today: Self) -> Self:
        """Without the entities that today's annotations of the same text add or take away.

        A model that learnt corrections does as well as before on the rest. One that learnt damage does not.
        """
        shared = self.documents_with.keys() & today.documents_with.keys()
        disputed = {each for each in self.new.gold.keys() ^ today.new.gold.keys() if each.piece in shared}
        return self._only(lambda each: each not in disputed)

    def of_label(self, label: str) -> Self:
        return self._only(lambda each: each.label == label)

    def _only(self, counts: Callable[[Mention], bool]) -> Self:
        return replace(self, new=self.new.only(counts), old=self.old.only(counts))

    @property
    def entities(self) -> int:
        return len(self.new.gold)

    @property
    def is_fair(self) -> bool:
        return self.entities >= FEWEST_DEV_ENTITIES

    @property
    def loss(self) -> float:
        """In F1 points."""
        return round(self.old.f1 - self.new.f1, 6)

    @property
    def certainty(self) -> float:
        """By how many standard errors the new model makes more mistakes: Σd / √Σd², as in McNemar's test."""
        extra = self.new.errors()
        extra.subtract(self.old.errors())
        return extra.total() / (sqrt(sum(count * count for count in extra.values())) or 1)
