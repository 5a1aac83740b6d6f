"""Dividing gold data: a dev set where there is none, and folds for out-of-fold predictions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from itertools import groupby
from operator import itemgetter

import numpy as np

from nerloom.base.arrays import Bools, Ints, Keys, Offsets, group_of
from nerloom.base.hashing import hash_slices, intern, joined
from nerloom.corpus.document import Document
from nerloom.text.segment import segment
from nerloom.text.tokens import GivenTokens, Tokens

FEWEST_DOCUMENTS = 50
"""Fewer than this are divided by sentences."""
_BLOCK_SENTENCES = 5


def hold_out(
    documents: Sequence[Document], share: float, language: str
) -> tuple[list[Document], list[Document]]:
    """Training and dev documents. A text's hash decides, so it stays on its side as the data grows."""
    sides: tuple[list[Document], list[Document]] = [], []
    for document in documents:
        if len(documents) >= FEWEST_DOCUMENTS:
            sides[_draw(document.text) < share].append(document)
            continue
        blocks = [(_draw(document.text[a:b]) < share, a, b) for a, b in _blocks(document, language)]
        for is_dev, group in groupby(blocks, itemgetter(0)):
            run = list(group)
            sides[is_dev].append(_excerpt(document, run[0][1], run[-1][2]))
    return sides


@dataclass(frozen=True)
class Folds:
    """Runs of consecutive text, which keep a document together even where the file does not mark it."""

    count: int

    def of(self, tokens: Tokens) -> Ints:
        """Each sentence's fold. Folds have equally many documents or sentences, and copies share a fold."""
        keys, unit_of = _units(tokens)
        numbers, distinct = intern(keys)
        return (numbers * self.count // max(len(distinct), 1))[unit_of]


def a_tenth(tokens: Tokens, seed: int) -> Bools:
    """A mask of sentences, drawn from all over the data. Copies are drawn together."""
    keys, unit_of = _units(tokens)
    _, ranks = np.unique(joined(np.full_like(keys, seed), keys), return_inverse=True)
    return (ranks % 10 == 0)[unit_of]


def _units(tokens: Tokens) -> tuple[Keys, Offsets]:
    """The keys of the documents or, if they are few, of the sentences; and each sentence's unit."""
    starts = np.unique(tokens.document_starts)
    if len(starts) <= FEWEST_DOCUMENTS:
        starts = np.arange(starts[-1] + 1)
    return hash_slices(sentence_keys(tokens), starts[:-1], starts[1:]), group_of(starts)


def sentence_keys(tokens: Tokens) -> Keys:
    """A hash of each sentence's words."""
    words = hash_slices(tokens.chars, tokens.starts, tokens.ends)
    return hash_slices(words, tokens.sentence_starts[:-1], tokens.sentence_starts[1:])


def _draw(text: str) -> float:
    """A number in [0, 1) that depends on the text alone, white space aside."""
    digest = blake2b("".join(text.split()).encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest) / 2**64


def _blocks(document: Document, language: str) -> Iterator[tuple[int, int]]:
    tokens = segment([document], language, honour_entities=True)
    cuts = [0, *tokens.starts[tokens.sentence_starts[_BLOCK_SENTENCES:-1:_BLOCK_SENTENCES]].tolist()]
    return zip(cuts, [*cuts[1:], len(document.text)], strict=True)


def _excerpt(document: Document, start: int, end: int) -> Document:
    if (start, end) == (0, len(document.text)):
        return document
    entities = [
        entity._replace(start=entity.start - start, end=entity.end - start)
        for entity in document.entities
        if start <= entity.start < end
    ]
    lines = {(a - start, b - start, label): at for (a, b, label), at in (document.entity_lines or {}).items()}
    return replace(
        document,
        text=document.text[start:end],
        id=f"{document.id}@{start}",
        entities=entities,
        tokens=document.tokens and _given_within(document.tokens, start, end),
        entity_lines=lines or None,
    )


def _given_within(given: GivenTokens, start: int, end: int) -> GivenTokens:
    first, last = given.starts.searchsorted([start, end]).tolist()
    return GivenTokens(
        given.starts[first:last] - start,
        given.ends[first:last] - start,
        np.unique(given.sentence_starts.clip(first, last)) - first,
        {name: values[first:last] for name, values in given.columns.items()},
        None if given.lines is None else given.lines[first:last],
    )
