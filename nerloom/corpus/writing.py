"""Writing documents, as a stream, in the formats that other tools read."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from json.encoder import encode_basestring as _string
from typing import Any, NamedTuple, TextIO

from nerloom.base.errors import InputError
from nerloom.corpus.batches import batches
from nerloom.corpus.display import html_page
from nerloom.corpus.document import Document, Entity
from nerloom.corpus.formats import docbin, tool_writers
from nerloom.corpus.formats.json_text import escaped, json_text
from nerloom.corpus.options import output_format
from nerloom.corpus.overlaps import flatten

_BATCH_CHARACTERS = 500_000


class Writer(NamedTuple):
    pieces: Callable[[Iterable[Document], str | None], Iterable[Any]]
    """Strings, from the documents and their language if it is known."""
    binary: bool = False
    """The pieces are bytes."""
    as_tags: bool = False
    """It has one tag for each token, so it can hold only what `Corpus.as_tags` leaves."""


def write_documents(
    documents: Iterable[Document], stream: TextIO, format: str, language: str | None = None
) -> None:
    """A format that has tokens cuts text by the rules of `language`, which by default is detected."""
    writer = FORMATS[output_format(format)]
    if writer.binary and stream.isatty():
        raise InputError(f"{format} is a binary format. Name a file for it with -o.")
    if writer.as_tags:
        documents = (each.with_entities(flatten(each.entities)[0]) for each in documents)
    write: Callable[[Any], object] = stream.buffer.write if writer.binary else stream.write
    for piece in writer.pieces(documents, language):
        write(piece)


def _jsonl(documents: Iterable[Document]) -> Iterator[str]:
    """Spelled out by hand, since building dictionaries for `json.dumps` takes as long as tagging."""
    for document in documents:
        entities = ", ".join(map(_entity_json, document.entities))
        id, text = _string(document.id), _string(document.text)
        rest = "" if document.covers is None else f', "covers": {json_text(sorted(document.covers))}'
        if document.meta:
            rest += f', "meta": {json_text(document.meta)}'
        yield escaped(f'{{"id": {id}, "text": {text}, "entities": [{entities}]{rest}}}\n')


def _entity_json(entity: Entity) -> str:
    start, end, label, text, confidence, id = entity
    rest = "" if confidence is None else f', "confidence": {float(confidence)}'
    if id is not None:
        rest += f', "id": {_string(id)}'
    return f'{{"start": {start}, "end": {end}, "label": {_string(label)}, "text": {_string(text)}{rest}}}'


def _conll(documents: Iterable[Document], language: str | None) -> Iterator[str]:
    """Token, tab, IOB2 tag. Documents are marked unless every one is a single sentence."""
    from nerloom.text.language import detect_language

    marked = False
    for batch in batches(documents, _BATCH_CHARACTERS, mixed=True):
        language = language or detect_language([document.text for document in batch])
        written = _conll_sentences(batch, language)
        marked = marked or any(len(sentences) > 1 for sentences in written)
        mark = ["-DOCSTART-\tO\n\n"] if marked else []
        yield "".join(chain.from_iterable(mark + sentences for sentences in written if sentences))


def _conll_sentences(documents: list[Document], language: str) -> list[list[str]]:
    """The rows of each sentence of each document."""
    from nerloom.corpus.schemes import TagScheme
    from nerloom.text.segment import segment, token_spans

    tokens = segment(documents, language, honour_entities=True)
    scheme = TagScheme("IOB2", tuple({entity.label for each in documents for entity in each.entities}))
    tags = scheme.encode(token_spans(documents, tokens, scheme.labels), tokens.sentence_starts).tolist()
    forms = (form if form.isprintable() else re.sub(r"[\t\r\n]", " ", form) for form in tokens.forms())
    rows = [f"{form}\t{scheme.tags[tag]}\n" for form, tag in zip(forms, tags, strict=True)]
    sentences = ["".join(rows[first:end]) + "\n" for first, end in pairwise(tokens.sentence_starts.tolist())]
    return [sentences[first:end] for first, end in pairwise(tokens.document_starts.tolist())]


FORMATS = {
    "jsonl": Writer(lambda documents, _: _jsonl(documents)),
    "conll": Writer(_conll, as_tags=True),
    "doccano": Writer(lambda documents, _: tool_writers.doccano(documents, "UTF-16")),
    "doccano-graphemes": Writer(lambda documents, _: tool_writers.doccano(documents, "graphemes")),
    "label-studio": Writer(lambda documents, _: tool_writers.label_studio(documents)),
    "prodigy": Writer(lambda documents, _: tool_writers.prodigy(documents)),
    "spacy": Writer(docbin.write, binary=True),
    "html": Writer(lambda documents, _: html_page(documents)),
}
"""`options.WRITE_FORMATS` repeats the names, so that `--help` is quick."""
