"""Writing documents, as a stream, in the formats that other tools read."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from json.encoder import encode_basestring as _string
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO

from nerloom.base.errors import InputError
from nerloom.corpus.batches import batches
from nerloom.corpus.display import html_page, visible
from nerloom.corpus.document import Document
from nerloom.corpus.formats import docbin, tool_writers
from nerloom.corpus.formats.json_text import entities_json, escaped, json_text
from nerloom.corpus.options import output_format
from nerloom.corpus.overlaps import flatten
from nerloom.corpus.redaction import redacted
from nerloom.corpus.source import line_of, quoted

if TYPE_CHECKING:
    from nerloom.corpus.formats.arrow_cells import Columns

_BATCH_CHARACTERS = 500_000


class _Known(NamedTuple):
    """What is known of the documents as a whole."""

    language: str | None
    columns: Columns | None


class Writer(NamedTuple):
    pieces: Callable[[Iterable[Document], _Known], Iterable[Any]]
    binary: bool = False
    """The pieces are bytes, and not strings."""
    as_tags: bool = False
    """It has one tag for each token, so it can hold only what `Corpus.as_tags` leaves."""
    complete_only: bool = False
    """It cannot say that a text is only partly annotated."""
    is_table: bool = False


def columns_for(format: str) -> Columns | None:
    """For a format that is a table, where the headers of the tables that are read should be declared."""
    if not FORMATS[format].is_table:
        return None
    from nerloom.corpus.formats.arrow_cells import Columns

    return Columns()


def write_documents(
    documents: Iterable[Document],
    stream: TextIO,
    format: str,
    language: str | None = None,
    columns: Columns | None = None,
) -> list[str]:
    """Returns a sentence about each kind of thing that the format could not hold or do.

    A format that has tokens cuts text by the rules of `language`, which by default is detected.
    A table has the `columns` that were declared while the documents were read.
    """
    writer, losses = FORMATS.get(format) or FORMATS[output_format(format)], list[str]()
    if writer.binary and stream.isatty():
        raise InputError(f"{format} is a binary format. Name a file for it with -o.")
    if writer.as_tags:
        documents = _flattened(documents, format, losses)
    if writer.complete_only:
        documents = _noting_partial(documents, format, losses)
    if format.startswith("redacted."):
        losses.append("Only the text was redacted. Its id and other fields are as they were.")
    pieces = writer.pieces(documents, _Known(language, columns))
    if writer.binary:
        stream.buffer.writelines(pieces)
    else:
        stream.writelines(map(visible, pieces) if stream.isatty() else pieces)
    return losses


def _flattened(documents: Iterable[Document], format: str, losses: list[str]) -> Iterator[Document]:
    count, example = 0, ""
    for document in documents:
        kept, lost = flatten(document.entities)
        if lost and not count:
            place = f"{document.source}:{line_of(document, lost[0])}" if document.source else document.id
            example = f"{lost[0].label} {quoted(lost[0].text)} at {place}"
        count += len(lost)
        yield document.with_entities(kept) if lost else document
    if count:
        losses.append(
            f"{format} cannot hold entities that overlap, so the longest were kept and {count:,} left out, "
            f"the first being {example}. jsonl holds them all."
        )


def _noting_partial(documents: Iterable[Document], format: str, losses: list[str]) -> Iterator[Document]:
    count = 0
    for document in documents:
        count += document.covers is not None
        yield document
    if count:
        losses.append(
            f"{format} cannot say that a text is only partly annotated, which is true of {count:,} here. "
            "Complete them before training on this file. jsonl can say it."
        )


def _jsonl(documents: Iterable[Document]) -> Iterator[str]:
    """Spelled out by hand, since building dictionaries for `json.dumps` takes as long as tagging."""
    for document in documents:
        if document.original:
            document = document.as_in_file()
        id, text, entities = _string(document.id), _string(document.text), entities_json(document.entities)
        rest = "" if document.covers is None else f', "covers": {json_text(sorted(document.covers))}'
        if document.meta:
            rest += f', "meta": {json_text(document.meta)}'
        yield escaped(f'{{"id": {id}, "text": {text}, "entities": {entities}{rest}}}\n')


def _redacted_text(documents: Iterable[Document]) -> Iterator[str]:
    for document in documents:
        text, is_paragraph = redacted(document).text, document.meta.keys() == {"offset"}
        yield text + ("\n\n" if is_paragraph else "" if text.endswith("\n") else "\n")


def _table(format: str, *, redact: bool = False) -> Writer:
    def pieces(documents: Iterable[Document], known: _Known) -> Iterable[bytes | str]:
        from nerloom.corpus.formats.arrow_cells import Columns
        from nerloom.corpus.formats.table_writers import write

        documents = map(redacted, documents) if redact else documents
        written = write(documents, format, known.columns or Columns(), redact)
        return map(bytes.decode, written) if format == "csv" else written

    return Writer(pieces, binary=format == "parquet", is_table=True)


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


def _for_tool(pieces: Callable[..., Iterable[str]], *arguments: str) -> Writer:
    return Writer(lambda documents, _: pieces(documents, *arguments), complete_only=True)


FORMATS = {
    "jsonl": Writer(lambda documents, _: _jsonl(documents)),
    "csv": _table("csv"),
    "parquet": _table("parquet"),
    "conll": Writer(
        lambda documents, known: _conll(documents, known.language), as_tags=True, complete_only=True
    ),
    "doccano": _for_tool(tool_writers.doccano, "UTF-16"),
    "doccano-graphemes": _for_tool(tool_writers.doccano, "graphemes"),
    "label-studio": _for_tool(tool_writers.label_studio),
    "prodigy": _for_tool(tool_writers.prodigy),
    "spacy": Writer(lambda documents, known: docbin.write(documents, known.language), binary=True),
    "html": Writer(lambda documents, _: html_page(documents)),
    "redacted": Writer(lambda documents, _: _redacted_text(documents)),
    "redacted.jsonl": Writer(lambda documents, _: _jsonl(map(redacted, documents))),
    "redacted.csv": _table("csv", redact=True),
    "redacted.parquet": _table("parquet", redact=True),
}
"""`options.WRITE_FORMATS` repeats the names that people type, so that `--help` is quick."""
