"""spaCy 3's DocBin, read and written by spaCy itself."""

import json
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise
from typing import Any

from nerloom.base.errors import InputError
from nerloom.corpus.batches import batches
from nerloom.corpus.document import Document
from nerloom.corpus.files import byte_blocks
from nerloom.corpus.formats.json_text import json_text
from nerloom.corpus.limits import check_unpacked
from nerloom.corpus.overlaps import flatten
from nerloom.corpus.source import Source, quoted, whole
from nerloom.corpus.spans import Span, set_entities
from nerloom.corpus.tags import plain_label
from nerloom.corpus.token_rows import TokenRows, token_documents

SPAN_GROUP = "sc"
"""Where spaCy's span categoriser looks for spans, which unlike `doc.ents` may overlap."""
_PARTIAL_GROUP = "nerloom_partial"
"""For a text that is only partly annotated, since the categoriser would take its spans for all there are."""
_ID, _META, _COVERS = "nerloom_id", "nerloom_meta", "nerloom_covers"
_BATCH_CHARACTERS = 500_000
_STEP_BYTES = 1 << 14


def import_spacy(subject: str) -> Any:
    try:
        import spacy
    except ImportError:
        raise InputError(f"{subject} needs spaCy. Install it with: pip install 'nerloom[spacy]'") from None
    return spacy


def read(source: Source) -> Iterator[Document]:
    """Places count documents from 1. Those that were made from bare words are joined as columns are."""
    docs = (each for each in enumerate(_docs(source), 1) if _is_wanted(source, *each))
    for from_words, run in groupby(docs, lambda each: _is_bare_words(each[1])):
        if from_words:
            yield from token_documents(source, _token_rows(run))
        else:
            yield from (_document(source, number, doc) for number, doc in run)


def _is_bare_words(doc: Any) -> bool:
    return doc.has_unknown_spaces and not doc.spans and not _is_partial(doc)


def _docs(source: Source) -> Iterator[Any]:
    spacy = import_spacy(f"{source.file}: reading a DocBin")
    data = b"".join(byte_blocks(source.path))
    try:
        unpacker, size = zlib.decompressobj(), 0
        for start in range(0, len(data), _STEP_BYTES):
            size += len(unpacker.decompress(data[start : start + _STEP_BYTES]))
            check_unpacked(source.file, size, start + _STEP_BYTES)
        yield from spacy.tokens.DocBin().from_bytes(data).get_docs(spacy.vocab.Vocab())
    except InputError:
        raise
    except (zlib.error, ValueError, LookupError, TypeError, ArithmeticError, AssertionError) as error:
        raise InputError(f"{source.file}: not a whole spaCy DocBin. Save or copy it again.") from error


def _groups(source: Source, doc: Any) -> list[str]:
    """The span group to read in place of `doc.ents`, if any. One that repeats them adds the nested spans."""
    filled = [name for name, group in doc.spans.items() if len(group)]
    if chosen := source.options.tag_column:
        return [name for name in filled if name == chosen]
    if (not doc.ents and len(filled) == 1) or filled == [_PARTIAL_GROUP]:
        return filled
    own = {(span.start, span.end, span.label) for span in doc.spans.get(SPAN_GROUP, ())}
    return [SPAN_GROUP] if own and all((span.start, span.end, span.label) in own for span in doc.ents) else []


def _is_wanted(source: Source, number: int, doc: Any) -> bool:
    if not source.annotated:
        return True
    groups = _groups(source, doc)
    unread = [name for name, group in doc.spans.items() if len(group) and name not in groups]
    if unread and not source.options.tag_column:
        source.repair(number, f"the span group {quoted(unread[0])} was not read; `tag_column` overrides")
    if len(doc) and not doc.spans and not doc.has_annotation("ENT_IOB"):
        source.drop(number, "the document was never annotated", doc.text)
        source.lacks_annotations = True
        return False
    return True


def _document(source: Source, number: int, doc: Any) -> Document:
    id, meta = doc.user_data.get(_ID), doc.user_data.get(_META)
    document = source.document(doc.text, number, id)
    document.meta = _parsed(meta)
    if source.annotated:
        groups = _groups(source, doc)
        ents = doc.ents if source.options.tag_column in (None, "ents") else ()
        found = doc.spans[groups[0]] if groups else ents
        spans = [Span(each.start_char, each.end_char, plain_label(each.label_), number) for each in found]
        if not all(span.label for span in spans):
            raise source.error(number, "a span has no label. Name the group of entities with `tag_column`.")
        set_entities(source, document, spans)
        if isinstance(covers := doc.user_data.get(_COVERS), list | tuple):
            document.covers = frozenset(map(str, covers))
        elif not doc.spans and _is_partial(doc):
            document.covers = frozenset()
    return document


def _is_partial(doc: Any) -> bool:
    """spaCy tells a token that is no name from one of which nothing is known."""
    return any(not token.ent_iob and not token.is_space for token in doc)


def _parsed(meta: object) -> dict[str, Any]:
    try:
        fields = json.loads(meta) if isinstance(meta, str) else None
    except ValueError:
        return {}
    return fields if isinstance(fields, dict) else {}


def _token_rows(docs: Iterator[tuple[int, Any]]) -> TokenRows:
    rows = TokenRows()
    for number, doc in docs:
        rows.break_document()
        for token in doc:
            if token.is_sent_start and token.ent_iob_ != "I":
                rows.break_sentence()
            rows.add(token.text, f"{token.ent_iob_}-{token.ent_type_}" if token.ent_type else "O", number)
    return rows


def write(documents: Iterable[Document], language: str | None) -> Iterator[bytes]:
    """Entities are `doc.ents` as far as they are flat, and all of them are in the span group."""
    from nerloom.text.language import detect_language
    from nerloom.text.segment import segment

    spacy = import_spacy("writing a DocBin")
    packed, vocab = spacy.tokens.DocBin(store_user_data=True), spacy.vocab.Vocab()
    for batch in batches(documents, _BATCH_CHARACTERS, mixed=True):
        language = language or detect_language([document.text for document in batch])
        tokens = segment(
            [each.with_entities(flatten(each.entities)[0]) for each in batch], language, honour_entities=True
        )
        firsts = pairwise(tokens.document_token_starts.tolist())
        for document, origin, (first, end) in zip(batch, tokens.text_starts[:-1], firsts, strict=True):
            edges = [(each[first:end] - origin).tolist() for each in (tokens.starts, tokens.ends)]
            packed.add(_doc(spacy, vocab, document, chain(*edges)))
    yield packed.to_bytes()


def _doc(spacy: Any, vocab: Any, document: Document, token_edges: Iterable[int]) -> Any:
    text, words, spaces = whole(document.text), list[str](), list[bool]()
    edges = {0, len(text), *token_edges, *(edge for entity in document.entities for edge in entity[:2])}
    for start, end in pairwise(sorted(edges)):
        # spaCy keeps one space with the word before it, and other white space as a token.
        if spaced := bool(words) and text[start:end].isspace() and text[start] == " " and not spaces[-1]:
            spaces[-1] = True
        if start + spaced < end:
            words.append(text[start + spaced : end])
            spaces.append(False)
    doc = spacy.tokens.Doc(vocab, words, spaces)
    spans = {entity: doc.char_span(*entity[:3], span_id=entity.id or 0) for entity in document.entities}
    flat = [spans[entity] for entity in flatten(document.entities)[0]]
    doc.set_ents(flat, default="outside" if document.covers is None else "missing")
    doc.spans[SPAN_GROUP if document.covers is None else _PARTIAL_GROUP] = list(spans.values())
    if document.covers is not None:
        doc.user_data[_COVERS] = sorted(document.covers)
    doc.user_data |= {_ID: whole(document.id), _META: whole(json_text(document.meta))}
    return doc
