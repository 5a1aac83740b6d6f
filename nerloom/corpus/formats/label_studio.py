"""Label Studio's tasks: from its JSON export, and from JSON-MIN and CSV with a row for each annotation."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from nerloom.corpus.document import Document, Line
from nerloom.corpus.formats.record import Record
from nerloom.corpus.formats.record_spans import is_span, mended, no_text, spans_of, text_key
from nerloom.corpus.formats.tool_writers import SHORT_EXPORT_KEYS
from nerloom.corpus.layout import heading
from nerloom.corpus.source import Source, quoted, whole
from nerloom.corpus.spans import Annotated, Span, drop_spans, place_spans, same_words

_ADDRESS = re.compile(r"(/data/|/tasks/\d+/|(https?|s3|gs|azure-blob|storage-data)://)\S+")


class _Annotation(NamedTuple):
    spans: list[tuple[str, Span]]
    """Each with the field of the task's data that it marks."""
    cancelled: bool
    rank: tuple[Any, ...]


class _Task(NamedTuple):
    line: Line
    id: object
    data: dict[str, Any]
    annotations: list[_Annotation]
    predictions: list[_Annotation]


def is_task(record: Record) -> bool:
    keys = record.keys
    return ("data" in keys and isinstance(record.get("data"), dict)) or (
        "annotationid" in keys and "annotator" in keys
    )


def task_documents(source: Source, records: Iterable[Record]) -> Iterator[Document]:
    """A document for each field that has spans in any task, or else for the one with the text."""
    source.is_export = True
    fields: set[str] = set()

    def noted(task: _Task) -> _Task:
        fields.update(field for each in task.annotations + task.predictions for field, _ in each.spans)
        return task

    tasks: Iterable[_Task] = (noted(_task(source, each)) for each in _as_tasks(records))
    if source.annotated:
        tasks = list(tasks)
    return place_spans(source, (each for task in tasks for each in _annotated(source, task, fields)))


def _as_tasks(records: Iterable[Record]) -> Iterator[Record]:
    """Rows of the short exports become tasks. Those of one task stand together, and have the same id."""
    for _, group in groupby(records, lambda each: each.get("id") or id(each)):
        rows: list[Record] = []
        for record in group:
            if isinstance(record.get("data"), dict) and "annotationid" not in record.keys:
                yield record
                continue
            row = _row_as_task(record)
            # In a CSV the id may be the user's own, which other tasks may share.
            if rows and _texts(rows[-1].get("data")) == _texts(row.get("data")):
                rows[-1].get("annotations").extend(row.get("annotations"))
            else:
                rows.append(row)
        yield from rows


def _texts(data: dict[str, Any]) -> object:
    return max((value for value in data.values() if isinstance(value, str)), key=len, default=None)


def _row_as_task(row: Record) -> Record:
    about = {key: row.take([heading(key)]) for key in SHORT_EXPORT_KEYS}
    results = []
    for key, value in list(row.fields.items()):
        if isinstance(value, list) and any(isinstance(each, dict) and "start" in each for each in value):
            results += [{"from_name": key, "value": each} for each in row.fields.pop(key)]
        elif value == "" and key == "label":
            del row.fields[key]
    annotations = (
        [about | {"id": about["annotation_id"], "result": results}] if about["annotation_id"] else []
    )
    return Record(row.line, {"id": row.take(["id"]), "data": row.fields, "annotations": annotations})


def _task(source: Source, record: Record) -> _Task:
    number, data = record.get("id"), record.get("data")
    line = (
        record.line if number is None or source.suffix in (".csv", ".tsv") else f"task {whole(str(number))}"
    )
    lists = (record.get("annotations") or record.get("completions"), record.get("predictions"))
    annotations, predictions = (each if isinstance(each, list) else [each] if each else [] for each in lists)
    # The JSON export has only the ids of predictions.
    predictions = [each for each in predictions if not isinstance(each, int)]
    both = ([_annotation(source, line, data, each) for each in kind] for kind in (annotations, predictions))
    return _Task(line, number, data, *both)


def _annotation(source: Source, line: Line, data: dict[str, Any], annotation: Any) -> _Annotation:
    match annotation:
        case {"result": list(results)} if all(isinstance(result, dict) for result in results):
            pass
        case _:
            raise source.error(line, 'an annotation has no "result" list. Export the project as JSON again.')
    spans = []
    labelled = [_region(result) for result in results if "labels" in _value(result)]
    for result in results:
        if "taxonomy" in _value(result) and _region(result) in labelled:
            continue  # It says more about a region that has its label.
        if _is_entity(source, line, result):
            for span in spans_of(source, line, "", [result["value"]]):
                spans.append((_field(source, data, result.get("to_name"), span), span))
    when = str(annotation.get("updated_at") or annotation.get("created_at") or "")
    rank = (annotation.get("ground_truth") is True, when, str(annotation.get("id") or "").zfill(20))
    return _Annotation(spans, bool(annotation.get("was_cancelled") or annotation.get("skipped")), rank)


def _value(result: dict[str, Any]) -> dict[str, Any]:
    return result["value"] if isinstance(result.get("value"), dict) else {}


def _region(result: dict[str, Any]) -> tuple[object, ...]:
    return result.get("to_name"), _value(result).get("start"), _value(result).get("end")


def _is_entity(source: Source, line: Line, result: dict[str, Any]) -> bool:
    """Relations have no offsets. A choice or a comment on a region has the region's, but no labels."""
    value, chosen = _value(result), source.options.tag_column
    if "start" not in value:
        return False
    if chosen and heading(chosen) != heading(str(result.get("from_name", chosen))):
        return False
    text = whole(str(value.get("text", "")))
    if "startOffset" in value:
        source.drop(line, "the span is in HTML or a dialogue, not in plain text", text, "?")
    elif is_span(value) and (value.get("labels") or value.get("taxonomy")):
        return True
    elif result.get("type") in ("labels", "taxonomy") or value.keys() <= {"start", "end", "text", "labels"}:
        source.drop(line, "the span has no label", text, "?")
    return False


def _field(source: Source, data: dict[str, Any], to_name: object, span: Span) -> str:
    """`to_name` names a tag of the labelling form, whose field may be named otherwise. The text decides."""
    texts = {key: whole(value) for key, value in data.items() if isinstance(value, str)}
    fitting = [
        key for key in texts if span.surface and same_words(texts[key][span.start : span.end], span.surface)
    ]
    for choices in (fitting, list(texts)):
        if to_name in choices:
            return str(to_name)
        if (usual := text_key(source, data)) in choices:
            return usual
        if fitting:
            return max(fitting, key=lambda key: len(texts[key]))
    raise no_text(source, span.line, data)


def _annotated(source: Source, task: _Task, fields: set[str]) -> Iterator[Annotated]:
    names = [key for key, value in task.data.items() if key in fields and isinstance(value, str)]
    if source.options.token_column or not names:
        if (name := text_key(source, task.data)) is None:
            raise no_text(source, task.line, task.data)
        names = [name]
    data = Record(task.line, dict(task.data))
    texts = {name: mended(source, task.line, data.fields.pop(name)) for name in names}
    own_id, meta = data.take_id(), data.meta()
    gold = _gold(source, task, texts) if source.annotated else []
    for name, text in texts.items() if gold is not None else ():
        document = source.document(text, task.line, task.id if own_id is None else own_id)
        document.id, document.meta = whole(document.id) + (f"#{name}" if len(texts) > 1 else ""), meta
        spans = [span for field, span in gold or () if field == name]
        if _ADDRESS.fullmatch(text) and any(span.surface != text[span.start : span.end] for span in spans):
            problem = f"the task holds the address {quoted(text, 100)}, and not the text that was annotated"
            raise source.error(
                task.line, f'{problem}. Put each file\'s text into the export, under "{name}".'
            )
        yield Annotated(document, spans)


def _gold(source: Source, task: _Task, texts: dict[str, str]) -> list[tuple[str, Span]] | None:
    """Ground truth, or else the newest annotation. Predictions count only when they are asked for."""

    def drop(reason: str, annotations: Iterable[_Annotation]) -> None:
        for field, span in (each for annotation in annotations for each in annotation.spans):
            drop_spans(source, reason, texts.get(field, ""), [span])

    if source.options.predicted and task.predictions:
        return task.predictions[-1].spans
    drop("a prediction is not gold", task.predictions)
    drop("the annotation was cancelled", (each for each in task.annotations if each.cancelled))
    finished = sorted((each for each in task.annotations if not each.cancelled), key=lambda each: each.rank)
    if not finished:
        for text in texts.values():
            source.drop(task.line, "the task has no finished annotation", text)
        return None
    drop(
        "the task has ground truth" if finished[-1].rank[0] else "the task has a later annotation",
        finished[:-1],
    )
    return finished[-1].spans
