"""Records in any of the shapes that tools write, recognised one by one."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, groupby
from typing import Any

from nerloom.corpus.countings import GRAPHEMES
from nerloom.corpus.document import Document, Line
from nerloom.corpus.formats import label_studio, raw_rows, token_records
from nerloom.corpus.formats.json_files import Records, json_records, parquet_records
from nerloom.corpus.formats.json_text import as_text
from nerloom.corpus.formats.record import Record
from nerloom.corpus.formats.record_spans import SpanFinder, mended, spans_of, take_text
from nerloom.corpus.formats.shapes import shapes_with
from nerloom.corpus.formats.tool_writers import outline
from nerloom.corpus.layout import HEADINGS, heading
from nerloom.corpus.source import Source, Standing, quoted
from nerloom.corpus.spans import Annotated, drop_spans, place_spans

_OWN_KEYS = {"id", "text", "entities", "covers", "meta"}
_RECORDS_WITHOUT_KEY = 10_000
"""Some writers leave out the key of a null, so the first records may lack one that is rightly named."""


def read_json(source: Source) -> Iterator[Document]:
    return record_documents(source, json_records(source))


def read_parquet(source: Source) -> Iterator[Document]:
    rows = None if source.annotated else raw_rows.parquet_documents(source)
    return rows or record_documents(source, parquet_records(source))


def record_documents(source: Source, values: Records) -> Iterator[Document]:
    finder, text_key = SpanFinder(source), ""

    def read_fields(record: Record) -> Record:
        nonlocal text_key
        text_key = _read_fields(source, record, finder, text_key).text_key
        return record

    for are_tasks, run in groupby(_records(source, values), partial(_is_task, source)):
        if are_tasks:
            yield from label_studio.task_documents(source, run)
            continue
        records = _gold(source, map(read_fields, _with_named_keys(source, run)))
        if source.annotated:
            records = token_records.with_units_settled(list(records))
        for are_tokens, alike in groupby(records, lambda record: record.text is None):
            yield from (token_records.documents if are_tokens else _text_documents)(source, alike)


def _is_task(source: Source, record: Record) -> bool:
    """A user's own record may have an object under "data" too, beside its text."""
    wanted = source.options.text_column
    if wanted and raw_rows.find_column(record.written_keys, wanted) is not None:
        return False
    is_own = not source.annotated and "text" in record.fields and "annotationid" not in record.keys
    return not is_own and label_studio.is_task(record)


def _records(source: Source, values: Records) -> Iterator[Record]:
    for line, value in values:
        if type(value) is dict and "text" in value and "paragraphs" not in value:
            yield Record(line, value)
            continue
        inner = list(_unwrapped(source, line, value))
        for number, fields in enumerate(inner, 1):
            yield Record(f"{line}, record {number}" if len(inner) > 1 else line, fields)


def _unwrapped(source: Source, line: Line, value: Any) -> Iterator[dict[str, Any]]:
    match value:
        case {"paragraphs": [{"sentences": _}, *_] as inner} if all(type(each) is dict for each in inner):
            yield from inner
        case {"classes": list(), "annotations": list(inner)}:
            yield from (fields for each in inner if each for fields in _unwrapped(source, line, each))
        case dict() if len(value) == 1 and _is_wrapper(*value.items()):
            yield from (
                fields for each in next(iter(value.values())) for fields in _unwrapped(source, line, each)
            )
        case dict():
            yield value
        case [str(text), dict(annotations)]:
            yield annotations | {"text": text}
        case _:
            example = '{"text": "Pia left", "entities": [[0, 3, "PER"]]}'
            raise source.error(line, f"{quoted(value)} is not a record. One looks like {example}.")


def _is_wrapper(item: tuple[str, Any]) -> bool:
    """Whether an object's only item is the list of records, as in {"examples": [...]}."""
    key, value = item
    if not (isinstance(value, list) and value and isinstance(value[0], dict | list)):
        return False
    # Snips has the chunks of one text under "data": they have no fields but these.
    chunks = all(isinstance(each, dict) and each.keys() <= {"text", "entity", "slot_name"} for each in value)
    is_utterance = key == "data" and chunks and (len(value) == 1 or any("entity" in each for each in value))
    return not is_utterance and heading(str(key)) not in HEADINGS["token"]


def _with_named_keys(source: Source, records: Iterator[Record]) -> Iterator[Record]:
    """The records, with their id and text taken already if the options name their keys."""
    keys: dict[str, str] = {}
    for role, wanted in (("text", source.options.text_column), ("id", source.options.id_column)):
        if wanted:
            keys[role], records = _key_named(source, records, wanted, role)
    for record in records:
        if source.on_columns:
            record.cells = dict(record.fields)
        if "id" in keys:
            record.id = as_text(record.fields.get(keys["id"]))
            record.fields.pop(keys["id"] if keys["id"] != keys.get("text") else None, None)  # type: ignore[arg-type]
        if key := keys.get("text"):
            if isinstance(text := record.fields.pop(key, None), list | dict):
                raise source.error(record.line, f"{quoted(key)} holds {quoted(text)}. Name a key of text.")
            record.text, record.text_key = as_text(text), key
        yield record


def _key_named(
    source: Source, records: Iterator[Record], wanted: str, role: str
) -> tuple[str, Iterator[Record]]:
    """The key as it is written, and all the records."""
    seen: list[Record] = []
    for record in records:
        seen.append(record)
        if (key := raw_rows.find_column(record.written_keys, wanted)) is not None:
            return key, chain(seen, records)
        if len(seen) > _RECORDS_WITHOUT_KEY:
            break
    raise raw_rows.no_column(source, [*dict.fromkeys(chain(*(each.fields for each in seen)))], wanted, role)


def _read_fields(source: Source, record: Record, finder: SpanFinder, earlier_text_key: str) -> Record:
    """Fill in the record's text or tokens, and its tags or spans."""
    # Where the text's key was named, the other fields are the user's, and no tool's.
    if record.text is not None and not source.annotated:
        finder.take(record)
        record.text = mended(source, record.line, record.text)
        return record
    for shape in shapes_with(record.written_keys):
        shape(source, record)
    token_records.take_tokens(source, record)
    if record.items is None:
        record.items = finder.take(record)
    if record.text is not None:
        record.text = mended(source, record.line, record.text)
    elif record.sentences is None:
        record.text = take_text(source, record, earlier_text_key)
    if not source.annotated:
        return record
    if record.items is None and record.tags is None:
        token_records.take_tags_of_text(source, record)
    if record.items is None and record.tags is None:
        finder.refuse_other_content(record)
        source.lacks_annotations |= record.items is None and not record.is_finished
    if record.items:
        record.spans = spans_of(source, record.line, record.text or "", record.items)
    return record


def _gold(source: Source, records: Iterable[Record]) -> Iterable[Record]:
    """Without the records that are not gold, and with the parts of each text's annotation joined."""
    if not source.annotated:
        return records
    gold, wholes = [], dict[str | None, Record]()
    refused = set()
    for record in records:
        if record.not_gold:
            text = record.text or " ".join(str(token) for each in record.sentences or () for token in each)
            if not record.is_part:
                source.drop(record.line, record.not_gold, text)
            elif "reject" in record.not_gold:
                refused |= {(text, *span[:3]) for span in record.spans}
            drop_spans(source, record.not_gold, text, record.spans)
        elif record.is_part and (first := wholes.setdefault(record.text, record)) is not record:
            first.spans = [*first.spans, *record.spans]
        else:
            gold.append(record)
    for record in wholes.values() if refused else ():
        text = record.text or ""
        disputed = [span for span in record.spans if (text, *span[:3]) in refused]
        drop_spans(source, "the span was both accepted and rejected", text, disputed)
        record.spans = [span for span in record.spans if span not in disputed]
    return gold


def _text_documents(source: Source, records: Iterable[Record]) -> Iterator[Document]:
    if not source.annotated:
        return (record.document(source, record.text or "") for record in records)
    return place_spans(source, (_annotated(source, record) for record in records))


def _annotated(source: Source, record: Record) -> Annotated:
    document = record.document(source, record.text or "")
    document.covers = record.covers
    # nerloom's own files may stem from column files, which repeat sentences on purpose.
    source.is_export = source.is_export or not (
        _OWN_KEYS.issuperset(record.keys) and all("start" in item for item in record.items or ())
    )
    if record.suggested and record.suggested == outline(span[:3] for span in record.spans):
        source.standings[id(document)] = Standing.SUGGESTED
    elif record.covers is not None:
        source.standings[id(document)] = Standing.PARTIAL
    elif not record.spans and not record.is_finished:
        source.standings[id(document)] = Standing.EMPTY
    if source.options.format == "doccano-graphemes":
        return Annotated(document, record.spans, GRAPHEMES, True)
    return Annotated(document, record.spans, record.counting, record.counting_is_stated)
