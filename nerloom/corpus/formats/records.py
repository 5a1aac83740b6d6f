"""Records in any of the shapes that tools write, recognised one by one."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import Any, NamedTuple

from nerloom.corpus.document import Document
from nerloom.corpus.formats.json_files import Records, json_records, parquet_records
from nerloom.corpus.formats.label_studio import is_task, task_record
from nerloom.corpus.formats.record_spans import Fields, fields_of, id_of, span_record
from nerloom.corpus.layout import HEADINGS, heading
from nerloom.corpus.source import Source, quoted, whole
from nerloom.corpus.spans import place_spans
from nerloom.corpus.token_rows import TokenRows, token_documents

_BATCH_RECORDS = 1_000


class _Tagged(NamedTuple):
    """A record of tokens: for each sentence, its tokens and their tags."""

    line: int
    id: str | None
    sentences: list[tuple[list[Any], list[Any]]]
    tag_key: str


def read_json(source: Source) -> Iterator[Document]:
    return record_documents(source, json_records(source))


def read_parquet(source: Source) -> Iterator[Document]:
    return record_documents(source, parquet_records(source))


def record_documents(source: Source, records: Records) -> Iterator[Document]:
    shapes: Iterator[Any] = (shape for line, record in records for shape in _shapes(source, line, record))
    for tagged, run in groupby(shapes, key=lambda shape: isinstance(shape, _Tagged)):
        if not tagged:
            found = (
                (task_record if is_task(fields) else span_record)(source, line, fields)
                for line, fields in run
            )
            yield from place_spans(source, filter(None, found))
        while tagged and (batch := list(islice(run, None if source.annotated else _BATCH_RECORDS))):
            yield from token_documents(source, _token_rows(source, batch))


def _shapes(source: Source, line: int, record: Any) -> Iterator[_Tagged | tuple[int, Fields]]:
    """Each document in a record, as tagged tokens or as fields that hold a text."""
    match record:
        case {"paragraphs": list(paragraphs)}:
            yield from (_spacy_paragraph(source, line, paragraph) for paragraph in paragraphs)
        case {"classes": list(), "annotations": list(inner)}:
            yield from (shape for each in inner if each for shape in _shapes(source, line, each))
        case dict() if len(record) == 1 and _is_wrapper(*record.items()):
            yield from (
                shape for each in next(iter(record.values())) for shape in _shapes(source, line, each)
            )
        case dict():
            fields = fields_of(record)
            yield _tagged(source, line, record, fields) or (line, fields)
        case [str(text), dict(annotations)]:
            yield line, fields_of(annotations) | {"text": text}
        case _:
            example = '{"text": "Pia left", "entities": [[0, 3, "PER"]]}'
            raise source.error(line, f"{quoted(record)} is not a record. One looks like {example}.")


def _is_wrapper(item: tuple[str, Any]) -> bool:
    """Whether an object's only item is the list of records, as in {"data": [...]}."""
    key, value = item
    listed = isinstance(value, list) and bool(value) and isinstance(value[0], dict | list)
    return listed and heading(key) not in HEADINGS["token"]


def _tagged(source: Source, line: int, record: dict[str, Any], fields: Fields) -> _Tagged | None:
    """Hugging Face's shape: a list of tokens and a list of tags."""
    options = source.options
    token_key = _list_key(
        fields, [heading(options.token_column)] if options.token_column else HEADINGS["token"]
    )
    if token_key is None:
        return None
    tag_key = _list_key(fields, [heading(options.tag_column)] if options.tag_column else HEADINGS["tag"])
    if isinstance(fields.get("text"), str) and not (tag_key and fields[tag_key]):
        return None
    tokens = fields[token_key]
    if not source.annotated:
        return _Tagged(line, id_of(fields), [(tokens, ["O"] * len(tokens))], "")
    if tag_key is None:
        raise source.error(line, 'the record has tokens but no "ner_tags". Name their key with `tag_column`.')
    spelled = next(key for key in record if heading(key) == tag_key)
    return _Tagged(line, id_of(fields), [(tokens, fields[tag_key])], spelled)


def _list_key(fields: Fields, keys: Iterable[str]) -> str | None:
    """The first key that holds a list of plain values."""
    for key in keys:
        values = fields.get(key)
        if isinstance(values, list) and not (values and isinstance(values[0], dict | list)):
            return key
    return None


def _spacy_paragraph(source: Source, line: int, paragraph: Any) -> _Tagged:
    """spaCy 2's training format."""
    try:
        sentences = [sentence["tokens"] for sentence in paragraph["sentences"]]
        pairs = [([t["orth"] for t in tokens], [t.get("ner", "O") for t in tokens]) for tokens in sentences]
    except (KeyError, TypeError):
        raise source.error(line, 'a spaCy paragraph needs "sentences" of "tokens" with an "orth".') from None
    return _Tagged(line, None, pairs, "ner")


def _token_rows(source: Source, records: list[_Tagged]) -> TokenRows:
    rows = TokenRows(tag_column=quoted(records[0].tag_key))
    for record in records:
        rows.break_document(record.id)
        for tokens, tags in record.sentences:
            if len(tokens) != len(tags):
                counts = f"{len(tokens)} tokens but {len(tags)} in {quoted(record.tag_key)}"
                raise source.error(record.line, f"the record has {counts}. Give each token one tag.")
            if not all(isinstance(token, str | int | float) for token in tokens):
                raise source.error(record.line, "a token is null or not text. Write each as a string.")
            rows.break_sentence()
            for token, tag in zip(tokens, tags, strict=True):
                rows.add(whole(str(token)), "" if tag is None else whole(str(tag).strip()), record.line)
    return rows
