"""Entity-level precision, recall and F1, as conlleval counts them: both edges and the label must match."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nerloom.base.errors import InputError
from nerloom.corpus.document import Document, Entity
from nerloom.corpus.source import Corpus, line_at, quoted

_Place = tuple[int, int, str]


@dataclass(frozen=True)
class Scores:
    """Counts of entities, and the scores from 0 to 1 that follow from them."""

    gold: int
    predicted: int
    correct: int
    labels: dict[str, Scores] = field(default_factory=dict)

    @property
    def precision(self) -> float:
        return self.correct / self.predicted if self.predicted else 0.0

    @property
    def recall(self) -> float:
        return self.correct / self.gold if self.gold else 0.0

    @property
    def f1(self) -> float:
        return 2 * self.correct / (self.gold + self.predicted) if self.correct else 0.0

    def to_json(self) -> dict[str, Any]:
        return self._figures() | {"labels": {label: own._figures() for label, own in self.labels.items()}}

    def _figures(self) -> dict[str, Any]:
        names = ("precision", "recall", "f1", "gold", "predicted", "correct")
        return {name: getattr(self, name) for name in names}


def score(gold: Iterable[Document], predicted: Iterable[Document]) -> Scores:
    """Score two annotations of one text, which may differ in white space and in document breaks.

    A prediction that incomplete gold data says nothing about is neither right nor wrong.
    """
    gold, predicted = list(gold), list(predicted)
    is_same_text = [document.text for document in gold] == [document.text for document in predicted]
    if not is_same_text:
        _check_lined_up(gold, predicted)
    marked, guessed = (list(_places(side, with_spaces=is_same_text)) for side in (gold, predicted))
    wanted, found = ({place for _, own in side for place in own} for side in (marked, guessed))
    if any(document.covers is not None for document in gold):
        origins = [origin for origin, _ in marked]
        homes = ((bisect_right(origins, place[0]) - 1, place) for place in found)
        found = {place for at, place in homes if _counts(place, marked[at][1], gold[at].covers)}
    golds, founds, hits = (Counter(label for *_, label in each) for each in (wanted, found, wanted & found))
    labels = {label: Scores(golds[label], founds[label], hits[label]) for label in sorted(golds | founds)}
    return Scores(len(wanted), len(found), hits.total(), labels)


def judged(gold: Document, predicted: Iterable[Entity], labels: Container[str] | None = None) -> list[Entity]:
    """The predictions for a document that it can call right or wrong, and that have one of any `labels`."""
    return [
        entity
        for entity in predicted
        if (labels is None or entity.label in labels) and _counts(entity, gold.entities, gold.covers)
    ]


def _counts(place: Sequence[Any], marked: Iterable[Sequence[Any]], covers: frozenset[str] | None) -> bool:
    """A label that is not completely marked counts only where it meets a mark, and may contradict it."""
    start, end, label = place[:3]
    if covers is None or label in covers:
        return True
    return any((a, b) == (start, end) or (own == label and a < end and start < b) for a, b, own, *_ in marked)


def without_dropped(predicted: Sequence[Document], gold: Corpus) -> list[Document]:
    """The predictions for a whole export, less those for records that are not gold, such as rejected ones."""
    gone = {dropped.text for dropped in gold.dropped if dropped.label is None}
    kept: list[Document] = []
    for document in predicted:
        is_next = len(kept) < len(gold.documents) and gold.documents[len(kept)].text == document.text
        if is_next or document.text not in gone:
            kept.append(document)
    return kept


def span_f1(gold_spans: NDArray[np.integer], predicted_spans: NDArray[np.integer]) -> float:
    """F1 over rows of (first token, end token, label). The rows of one array do not overlap."""
    both = np.concatenate([gold_spans, predicted_spans])
    both = both[np.argsort(both[:, 0], kind="stable")]
    correct = int((both[1:] == both[:-1]).all(axis=1).sum())
    return Scores(len(gold_spans), len(predicted_spans), correct).f1


def _places(documents: Sequence[Document], *, with_spaces: bool) -> Iterator[tuple[int, list[_Place]]]:
    """Where each document starts in the joined text, and its entities there."""
    origin = 0
    for document in documents:
        text, edges = document.text, sorted({0, *(at for each in document.entities for at in each[:2])})
        edges.append(len(text))
        steps = (
            end - start if with_spaces else len(_squeezed(text[start:end])) for start, end in pairwise(edges)
        )
        moved = dict(zip(edges, accumulate(steps, initial=origin), strict=True))
        yield origin, [(moved[each.start], moved[each.end], each.label) for each in document.entities]
        origin = moved[len(text)]


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _check_lined_up(gold: Sequence[Document], predicted: Sequence[Document]) -> None:
    texts = ["".join(_squeezed(document.text) for document in side) for side in (gold, predicted)]
    if texts[0] != texts[1]:
        same = next(
            (at for at, (a, b) in enumerate(zip(*texts, strict=False)) if a != b), min(map(len, texts))
        )
        raise InputError(
            f"The texts do not line up: {_found_at(gold, same, 'the gold data')}, but "
            f"{_found_at(predicted, same, 'the prediction')}. Tag the gold file's own text."
        )


def _found_at(documents: Sequence[Document], count: int, side: str) -> str:
    """What stands after `count` characters that are not white space, and where."""
    for number, document in enumerate(documents, 1):
        if count < (size := len(_squeezed(document.text))):
            offset = [at for at, character in enumerate(document.text) if not character.isspace()][count]
            line = line_at(document, offset)
            place = f"{document.source}:{line}" if document.source else f"document {number} of {side}"
            return f"{place} has {quoted(document.text[offset:], 30)}"
        count -= size
    return f"{documents[-1].source if documents and documents[-1].source else side} has ended"
