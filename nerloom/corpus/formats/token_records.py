"""Records of tokens, with a tag for each as Hugging Face has them, or with spans that count tokens."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from nerloom.corpus.document import Document
from nerloom.corpus.formats.record import Record
from nerloom.corpus.formats.record_spans import TEXT_KEYS
from nerloom.corpus.layout import HEADINGS, heading
from nerloom.corpus.source import Source, quoted, whole
from nerloom.corpus.spans import Span, cuts_word, set_entities
from nerloom.corpus.tags import is_tag
from nerloom.corpus.token_rows import TokenRows, token_documents

_BATCH_RECORDS = 1_000


def take_tokens(source: Source, record: Record) -> None:
    """Tokens with tags stand for the text. With spans they may not, so the text is kept as well."""
    if record.tags is not None or list not in map(type, record.fields.values()):
        return
    chosen = source.options.token_column
    if record.sentences is None:
        if not (key := _list_key(record, [heading(chosen)] if chosen else HEADINGS["token"])):
            return
        record.sentences = [record.take([key])]
    tag_key = _tag_key(source, record)
    if tag_key and record.get(tag_key):
        record.tag_key, record.tags = record.keys[tag_key], [record.take([tag_key])]
    else:
        record.text_key = next(
            (record.keys[key] for key in TEXT_KEYS if isinstance(record.get(key), str)), ""
        )
        record.text = record.take(TEXT_KEYS, str)


def take_tags_of_text(source: Source, record: Record) -> None:
    """A text whose words, or characters, have a tag each."""
    tags = record.get(key) if (key := _tag_key(source, record)) else None
    if record.text and tags and all(isinstance(tag, str) for tag in tags) and any(map(is_tag, tags)):
        record.sentences = [list(record.text) if len(tags) == len(record.text) else record.text.split()]
        record.text, record.tag_key, record.tags = None, record.keys[key], [record.take([key])]


def _tag_key(source: Source, record: Record) -> str:
    chosen = source.options.tag_column
    return _list_key(record, [heading(chosen)] if chosen else HEADINGS["tag"])


def _list_key(record: Record, keys: Iterable[str]) -> str:
    """The first key that holds a list of plain values."""
    for key in keys:
        values = record.get(key) if key in record.keys else None
        if isinstance(values, list) and not (values and isinstance(values[0], dict | list | tuple)):
            return key
    return ""


def with_units_settled(records: list[Record]) -> list[Record]:
    """Beside both a text and its tokens, spans count characters unless they plainly count tokens."""
    both = [record for record in records if record.text is not None and record.sentences]
    spans = [(record, span) for record in both for span in record.spans]
    if spans and all(span.end <= len(_tokens(record)) for record, span in spans):
        odd = sum(not _fits_characters(record.text or "", span) for record, span in spans)
        if 2 * odd > len(spans):
            for record in both:
                record.text = None
    return records


def _fits_characters(text: str, span: Span) -> bool:
    found = text[span.start : span.end]
    if span.surface is not None:
        return span.surface in (found, text[span.start : span.end + 1])
    return (
        bool(found)
        and found == found.strip()
        and not (cuts_word(text, span.start) or cuts_word(text, span.end))
    )


def _tokens(record: Record) -> list[Any]:
    return list(chain.from_iterable(record.sentences or ()))


def documents(source: Source, records: Iterable[Record]) -> Iterator[Document]:
    records = iter(records)
    while batch := list(islice(records, None if source.annotated else _BATCH_RECORDS)):
        rows, included = _token_rows(source, batch), _includes_last_token(batch)
        filled = [record for record in batch if any(record.sentences or ())]
        for record, document in zip(filled, token_documents(source, rows), strict=True):
            document.meta, document.line = record.meta(), record.line
            if document.tokens and isinstance(record.line, str):
                document.tokens.lines = None
            if record.tags is None:
                set_entities(source, document, list(_in_characters(source, record, document, included)))
            elif record.spans and not document.entities:
                problem = f"{quoted(record.tag_key)} marks no entity, but the record has spans too"
                raise source.error(record.line, f"{problem}. Name their key with `tag_column`.")
            yield document


def _token_rows(source: Source, records: list[Record]) -> TokenRows:
    tag_key = next((record.tag_key for record in records if record.tags), "")
    rows = TokenRows(tag_column=quoted(tag_key))
    for record in records:
        rows.break_document(record.take_id())
        has_spans = not tag_key and (record.items is not None or record.is_finished)
        if source.annotated and record.tags is None and not has_spans and any(record.sentences or ()):
            others = f", only {quoted(', '.join(map(str, record.fields)), 200)}" if record.fields else ""
            problem = f"the record has tokens but no {quoted(tag_key or 'ner_tags')}{others}"
            raise source.error(record.line, f"{problem}. Name the key of the tags with `tag_column`.")
        for number, tokens in enumerate(record.sentences or ()):
            tags = record.tags[number] if record.tags and source.annotated else ["O"] * len(tokens)
            if len(tokens) != len(tags):
                counts = f"{len(tokens)} tokens but {len(tags)} in {quoted(record.tag_key)}"
                raise source.error(record.line, f"the record has {counts}. Give each token one tag.")
            if not all(isinstance(token, str | int | float) for token in tokens):
                raise source.error(record.line, "a token is null or not text. Write each as a string.")
            rows.break_sentence()
            rows.forms += [whole(str(token)) for token in tokens]
            rows.tags += ["" if tag is None else whole(str(tag).strip()) for tag in tags]
            rows.lines += [_number(record)] * len(tokens)
    return rows


def _number(record: Record) -> int:
    """Tokens have only a number for their place: the record's, where records share a line."""
    return record.line if isinstance(record.line, int) else int(record.line.rpartition(" ")[2])


def _includes_last_token(records: Sequence[Record]) -> bool:
    """Whether a span's end is its last token, by what the spans rule out or else by the kind of file."""
    marked = [record for record in records if record.spans and record.tags is None]
    for record in marked:
        tokens = _tokens(record)
        for span in record.spans:
            if span.start == span.end or span.end == len(tokens):
                return span.start == span.end
            if span.surface:
                return "".join(span.surface.split()) != "".join(map(str, tokens[span.start : span.end]))
    if any(record.last_token_included for record in marked):
        # Where the last token is included, any sizeable file has a name of one token.
        return sum(len(record.spans) for record in marked) < 200
    return False


def _in_characters(source: Source, record: Record, document: Document, included: bool) -> Iterator[Span]:
    assert document.tokens is not None
    starts, ends = document.tokens.starts, document.tokens.ends
    for span in record.spans:
        last = span.end - (not included)
        place = f"the span at tokens {span.start} to {span.end}"
        if not 0 <= span.start <= last < len(starts):
            remedy = "If it counts characters, add the text; otherwise mend it."
            raise source.error(span.line, f"{place} does not lie within its {len(starts)} tokens. {remedy}")
        moved = span._replace(start=int(starts[span.start]), end=int(ends[last]))
        found = document.text[moved.start : moved.end]
        if span.surface and "".join(span.surface.split()) != "".join(found.split()):
            raise source.error(
                span.line, f"{place} should be {quoted(span.surface)}, but is {quoted(found)}. Mend it."
            )
        yield moved
