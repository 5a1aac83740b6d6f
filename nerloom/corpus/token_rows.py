"""Tagged tokens, from any format that has them, joined into documents."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from nerloom.base.arrays import Bools, Ints, Offsets, offsets_of
from nerloom.corpus.document import Document, Entity
from nerloom.corpus.marked_tokens import bare_forms
from nerloom.corpus.source import Source, line_at
from nerloom.corpus.spans import UNSPACED, Span, trimmed
from nerloom.corpus.tags import factorise, tagged_spans
from nerloom.text.tokens import GivenTokens

_NOTHING, _SPACE, _NEWLINE = range(3)


@dataclass
class TokenRows:
    """A value a token in each list. Breaks are the tokens before which they stand, and may repeat."""

    forms: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    columns: dict[str, list[str]] = field(default_factory=dict)
    sentence_breaks: list[int] = field(default_factory=list)
    document_breaks: list[int] = field(default_factory=list)
    """Without any, each sentence is a document."""
    ids: dict[int, str] = field(default_factory=dict)
    """The id of the document that starts at a token, where the file gives one."""
    tag_column: str = "the tag column"

    def add(self, form: str, tag: str, line: int, **columns: str) -> None:
        self.forms.append(form)
        self.tags.append(tag)
        self.lines.append(line)
        for name, value in columns.items():
            self.columns.setdefault(name, []).append(value)

    def break_sentence(self) -> None:
        if self.sentence_breaks[-1:] != [len(self.forms)]:
            self.sentence_breaks.append(len(self.forms))

    def break_document(self, id: object = None) -> None:
        self.document_breaks.append(len(self.forms))
        self.ids.pop(len(self.forms), None)
        if id is not None:
            self.ids[len(self.forms)] = str(id)


def token_documents(source: Source, rows: TokenRows) -> Iterator[Document]:
    """Tokens are joined by a space, sentences by a newline and Chinese by nothing."""
    if not rows.forms:
        return
    if 2 * (rows.forms.count("") + rows.forms.count(" ")) > len(rows.forms):
        remedy = "Name the column that has them with `token_column`."
        raise source.error(rows.lines[0], f"most tokens are empty. {remedy}")
    edges = [0, len(rows.forms)]
    sentence_starts = np.unique(edges + rows.sentence_breaks + rows.document_breaks)
    document_starts = np.unique(edges + rows.document_breaks) if rows.document_breaks else sentence_starts
    text, starts, ends = _join(bare_forms(source, rows.forms, rows.lines[0]), sentence_starts)
    lines = np.asarray(rows.lines, np.int32)
    spans, labels = np.empty((0, 3), np.int32), list[str]()
    if source.annotated:
        spans, labels = tagged_spans(source, rows.tags, lines, sentence_starts, rows.tag_column)

    origins = np.repeat(starts[document_starts[:-1]], np.diff(document_starts))
    own_starts, own_ends = (starts - origins).astype(np.int32), (ends - origins).astype(np.int32)
    places = np.column_stack([own_starts[spans[:, 0]], own_ends[spans[:, 1] - 1], spans[:, 2]]).tolist()
    firsts = [
        document_starts,
        *(np.searchsorted(at, document_starts) for at in (sentence_starts, spans[:, 0])),
    ]
    for (first, sentence, span), (end, end_sentence, end_span) in pairwise(np.transpose(firsts).tolist()):
        own = text[starts[first] : ends[end - 1]]
        document = source.document(own, int(lines[first]), rows.ids.get(first))
        document.entities = [Entity(a, b, labels[label], own[a:b]) for a, b, label in places[span:end_span]]
        document.tokens = GivenTokens(
            own_starts[first:end],
            own_ends[first:end],
            (sentence_starts[sentence : end_sentence + 1] - first).astype(np.int32),
            {name: values[first:end] for name, values in rows.columns.items()},
            lines[first:end],
        )
        if any(entity.text != entity.text.strip() for entity in document.entities):
            padded = [Span(*entity[:3], line_at(document, entity.start)) for entity in document.entities]
            document.entities = [entity for entity, _ in trimmed(source, own, padded)]
        yield document


def _join(forms: list[str], sentence_starts: Offsets) -> tuple[str, Offsets, Offsets]:
    """One text for all the tokens, and where each starts and ends in it."""
    distinct, numbers = factorise(forms)
    # An empty token is a space that an editor has trimmed.
    distinct = [form or " " for form in distinct]
    lengths = np.array([len(form) for form in distinct])[numbers]
    gaps = np.full(len(forms), _SPACE)
    gaps[:-1][_touching(distinct, numbers, lengths > 1, sentence_starts)] = _NOTHING
    gaps[sentence_starts[1:] - 1] = _NEWLINE
    pieces = np.array([(form, form + " ", form + "\n") for form in distinct], object)
    starts = offsets_of(lengths + (gaps != _NOTHING))[:-1]
    return "".join(pieces[numbers, gaps].tolist()), starts, starts + lengths


def _touching(distinct: list[str], numbers: Ints, long: Bools, sentence_starts: Offsets) -> Bools:
    """Which tokens touch the next. In a Chinese sentence all do, digits too, except two Latin words."""
    han = np.array([UNSPACED.search(form) is not None for form in distinct])[numbers]
    if not han.any():
        return han[:-1]
    latin = np.array([any(map(str.isalnum, form)) for form in distinct])[numbers] & ~han
    han_count, word_count = (np.add.reduceat(each, sentence_starts[:-1]) for each in (han, latin & long))
    chinese = (han_count >= word_count) & ((han_count > 0) | (han.mean() > 0.5))
    words = latin[:-1] & latin[1:] & (long[:-1] | long[1:])
    return (han[:-1] & han[1:]) | (np.repeat(chinese, np.diff(sentence_starts))[:-1] & ~words)
