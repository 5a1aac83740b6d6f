"""Name lists as a teacher: they label what they can of raw text, and the rest of it stays unknown."""

import heapq
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from random import Random

from scipy.special import bdtr

from nerloom.corpus.batches import batches
from nerloom.corpus.document import Document, Entity
from nerloom.corpus.labels import labels_in
from nerloom.corpus.name_lists import NameList
from nerloom.evaluation.scores import score
from nerloom.model.rules.book import RuleBook
from nerloom.model.settling import settle
from nerloom.text.segment import segment

_MOST_TOKENS = 300_000
_WORD = re.compile(r"\w{3,}")
_SHORT_DOCUMENT = 20
"""Added to a document's tokens, so that a scrap with one name is not the densest of all."""
_LEAST_PRECISION, _BY_CHANCE = 0.7, 0.001


def as_written(names: NameList, sample: Sequence[Document], language: str) -> NameList:
    """Without its capitals, if the text mostly has its names in lower case, as with "Abdominal Pain"."""
    book = RuleBook.build([replace(names, case="ignore")], [], language)
    found = {entity.text for each in book.apply(sample) for entity in each.entities}
    if 2 * sum(map(str.islower, found)) <= len(found):
        return names
    return replace(names, names=[_without_title_case(name) for name in names.names])


def _without_title_case(name: str) -> str:
    """Short words, such as the "Ca" and "B" of a formula, keep their capital."""
    return _WORD.sub(lambda word: word[0].lower() if word[0].istitle() else word[0], name)


def trustworthy(lists: Sequence[NameList], gold: Sequence[Document], language: str) -> list[NameList]:
    """Without those that the annotations show to be wrong too often. A few slips cost no list its say."""

    def is_contradicted(names: NameList) -> bool:
        scores = score(gold, RuleBook.build([names], [], language).apply(gold))
        return bdtr(scores.correct, scores.predicted, _LEAST_PRECISION) < _BY_CHANCE

    return [each for each in lists if not (gold and is_contradicted(each))]


def annotated_names(gold: Sequence[Document]) -> list[NameList]:
    """The annotations as lists, so that raw text shows each of their names in further contexts."""
    names = {
        label: [it.text for each in gold for it in each.entities if it.label == label]
        for label in labels_in(gold)
    }
    return [NameList(f"annotated {label}", label, list(dict.fromkeys(own))) for label, own in names.items()]


def densest(
    documents: Iterable[Document], books: Sequence[RuleBook], labels: Sequence[str], language: str
) -> tuple[list[Document], int]:
    """The documents with the most distinct names for their length, labelled; and the tokens of all.

    The lists miss least in those, so their unmarked words mislead least.
    """
    kept: list[tuple[float, int, int, Document]] = []
    size = total = 0
    for batch in batches(documents) if books else ():
        tokens = segment(batch, language)
        found = settle([], [book.propose(tokens) for book in books]).onto(batch, tokens)
        starts = tokens.document_token_starts
        for document, length in zip(found, (starts[1:] - starts[:-1]).tolist(), strict=True):
            total += length
            if entities := [each for each in document.entities if each.label in labels]:
                density = len({each.text for each in entities}) / (length + _SHORT_DOCUMENT)
                labelled = Document(document.text, entities=entities, covers=frozenset())
                heapq.heappush(kept, (density, -total, length, labelled))
                size += length
            while size > _MOST_TOKENS and len(kept) > 1:
                size -= heapq.heappop(kept)[2]
    return [each[-1] for each in sorted(kept, reverse=True)], total


def with_other_names(document: Document, names: Mapping[str, Sequence[str]], random: Random) -> Document:
    """Each name swapped for any of its label. Text has a few names often, and a list has all kinds once."""
    pieces, entities, read, written = [], [], 0, 0
    for entity in document.entities:
        name = entity.text
        if entity.label in names and not name.isupper():
            name = _cased_like(name, random.choice(names[entity.label]))
        pieces += [document.text[read : entity.start], name]
        start = written + entity.start - read
        read, written = entity.end, start + len(name)
        entities.append(Entity(start, written, entity.label, name))
    return Document("".join([*pieces, document.text[read:]]), entities=entities, covers=document.covers)


def _cased_like(old: str, new: str) -> str:
    if new.isupper() and len(new.split()) == 1:
        return new
    if old.islower():
        return new.lower()
    if not old.istitle():
        return new[0].upper() + new[1:]
    return new.title() if new.islower() or new.isupper() else new
