"""Documents to tokens and sentences: their own where they have them, and otherwise found by rule."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, Protocol

import numpy as np

from nerloom.base.arrays import Bools, CodePoints, Ints, Offsets, code_points, offsets_of
from nerloom.text.characters import Classes, character_classes, folded
from nerloom.text.cuts import cuts_of, inner_edges
from nerloom.text.language import base_language, by_character
from nerloom.text.lexicon import lexicon_of
from nerloom.text.sentences import find_sentences, punctuation_roles
from nerloom.text.tokeniser import CHARACTERS, ELIDING, GERMAN, PLAIN, SUFFIXING, find_tokens, visible_tokens
from nerloom.text.tokens import GivenTokens, Tokens

_STYLES = {"de": GERMAN, "fr": ELIDING, "it": ELIDING, "ca": ELIDING, "tr": SUFFIXING}
_NO_ENTITIES = np.empty((0, 2), np.int64)


class Text(Protocol):
    """What is read here of a document."""

    text: str
    tokens: GivenTokens | None
    entities: list[Any]


def segment(documents: Sequence[Text], language: str, *, honour_entities: bool = False) -> Tokens:
    """The tokens and sentences of a batch. A document's do not depend on the other documents.

    `language` may carry a model's cuts (see `cuts`). With `honour_entities`, which is for training, each
    edge of an entity is the edge of a token, and no sentence starts inside an entity.
    """
    texts = [document.text for document in documents]
    text = "\n".join([*texts, ""])
    text_starts = offsets_of([len(text) + 1 for text in texts])
    raw = np.array([document.tokens is None for document in documents], np.bool_)
    chars = code_points(text)
    kind, plain = character_classes().take(chars), folded().take(chars)
    lexicon = lexicon_of(base_language(language))
    style = CHARACTERS if by_character(language) else _STYLES.get(base_language(language), PLAIN)
    entities = entity_offsets(documents, text_starts) if honour_entities else _NO_ENTITIES

    def cut(starts: Offsets, ends: Offsets) -> tuple[Offsets, Offsets]:
        """The model's cuts come first, so that they fall in training as they do in tagging."""
        return _cut_at_entities(*_cut_inside(kind, plain, starts, ends, cuts_of(language)), entities)

    starts, ends = cut(*find_tokens(kind, plain, text_starts, raw, lexicon, style))
    if raw.all():
        opens = np.zeros(len(starts), np.bool_)
    else:
        given_starts, given_ends, given_sentences = _given_offsets(documents, text_starts)
        given_starts, given_ends = visible_tokens(kind, plain, *cut(given_starts, given_ends), style)
        starts, ends = _merge(starts, given_starts), _merge(ends, given_ends)
        opens = np.zeros(len(starts) + 1, np.bool_)
        opens[np.searchsorted(starts, given_sentences)] = True

    inside = _continues_entity(starts, ends, entities)
    role, unspaced = punctuation_roles().take(chars), style == CHARACTERS
    sentences = find_sentences(
        kind, plain, role, lexicon, unspaced, text_starts, raw, starts, ends, inside, opens
    )
    return Tokens(text, chars, text_starts, starts, ends, *sentences)


def cut_further(tokens: Tokens, cuts: int) -> Tokens:
    """The same sentences, with their tokens cut."""
    kind, plain = character_classes().take(tokens.chars), folded().take(tokens.chars)
    starts, ends = _cut_inside(kind, plain, tokens.starts, tokens.ends, cuts)
    firsts = starts.searchsorted(tokens.starts[tokens.sentence_starts[:-1]])
    return replace(tokens, starts=starts, ends=ends, sentence_starts=np.append(firsts, len(starts)))


def given_column(documents: Sequence[Text], tokens: Tokens, name: str) -> list[str] | None:
    """A file's own column for each token, the pieces of a word sharing its value; None if any lacks one."""
    token_counts = np.diff(tokens.sentence_starts[tokens.document_starts]).tolist()
    values: list[str] = []
    for document, count in zip(documents, token_counts, strict=True):
        given = document.tokens
        if given is not None and name in given.columns:
            values += given.columns[name]
        elif count:
            return None
        elif given is not None:
            values += [""] * len(given.starts)
    if not values:
        return None
    given_starts, _, _ = _given_offsets(documents, tokens.text_starts)
    return [values[row] for row in (np.searchsorted(given_starts, tokens.starts, "right") - 1).tolist()]


def token_spans(documents: Sequence[Text], tokens: Tokens, labels: Sequence[str]) -> Ints:
    """The documents' entities as distinct rows of (first token, end token, label number).

    They are ordered by first token, longest first, and may overlap. An entity takes each token that it
    touches. One that touches none, or whose label is not among `labels`, has no row.
    """
    numbers = {label: number for number, label in enumerate(labels)}
    entities = chain.from_iterable(document.entities for document in documents)
    label = np.array([numbers.get(entity.label, -1) for entity in entities], np.int64)
    known = label >= 0
    first, end = _touched(tokens.starts, tokens.ends, entity_offsets(documents, tokens.text_starts)[known])
    rows = np.column_stack([first, end, label[known]])[first < end].astype(np.int32)
    rows = rows[np.sort(np.unique(rows, axis=0, return_index=True)[1])]
    return rows[np.lexsort((-rows[:, 1], rows[:, 0]))]


def entity_offsets(documents: Sequence[Text], text_starts: Offsets) -> Offsets:
    """A row of (start, end) for each entity, in the text of the batch."""
    edges = [edge for document in documents for entity in document.entities for edge in entity[:2]]
    shifts = np.repeat(text_starts[:-1], [len(document.entities) for document in documents])
    return np.array(edges, np.int64).reshape(-1, 2) + shifts[:, None]


def _given_offsets(documents: Sequence[Text], text_starts: Offsets) -> tuple[Offsets, Offsets, Offsets]:
    """Where given tokens start and end, and where given sentences start, in the text of the batch."""
    given = [document.tokens for document in documents if document.tokens is not None]
    sizes = [len(tokens.starts) for tokens in given]
    shifts = np.repeat(text_starts[:-1][[document.tokens is not None for document in documents]], sizes)
    starts = np.concatenate([tokens.starts for tokens in given]) + shifts
    ends = np.concatenate([tokens.ends for tokens in given]) + shifts
    firsts = np.concatenate([tokens.sentence_starts for tokens in given])
    firsts = firsts + np.repeat(offsets_of(sizes)[:-1], [len(tokens.sentence_starts) for tokens in given])
    return starts, ends, starts[firsts[firsts < len(starts)]]


def _merge(some: Offsets, others: Offsets) -> Offsets:
    """Two sorted arrays as one; the stable sort takes linear time on them."""
    return np.sort(np.concatenate([some, others]), kind="stable")


def _cut_inside(
    kind: Classes, plain: CodePoints, starts: Offsets, ends: Offsets, cuts: int
) -> tuple[Offsets, Offsets]:
    if not cuts:
        return starts, ends
    edges, _ = inner_edges(kind, plain, starts, ends, cuts)
    return _merge(starts, edges), _merge(ends, edges)


def _cut_at_entities(starts: Offsets, ends: Offsets, entities: Offsets) -> tuple[Offsets, Offsets]:
    """Split tokens at each edge of an entity that falls within one."""
    if not len(entities):
        return starts, ends
    edges = np.unique(entities)
    cuts = edges[np.searchsorted(starts, edges) > np.searchsorted(ends, edges, "right")]
    return _merge(starts, cuts), _merge(ends, cuts)


def _touched(starts: Offsets, ends: Offsets, entities: Offsets) -> tuple[Offsets, Offsets]:
    """The first token and the end token that each entity overlaps."""
    return np.searchsorted(ends, entities[:, 0], "right"), np.searchsorted(starts, entities[:, 1])


def _continues_entity(starts: Offsets, ends: Offsets, entities: Offsets) -> Bools:
    """Whether each token is in the same entity as the token before."""
    if not len(entities):
        return np.zeros(len(starts), np.bool_)
    first, end = _touched(starts, ends, entities)
    long = end - first > 1
    size = len(starts) + 1
    steps = np.bincount(first[long] + 1, minlength=size) - np.bincount(end[long], minlength=size)
    return np.cumsum(steps[:-1]) > 0
