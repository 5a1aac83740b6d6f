"""The tasks of Label Studio's full export."""

from typing import Any

from nerloom.corpus.formats.record_spans import Fields, fields_of, id_of, spans_of, text_of
from nerloom.corpus.source import Source, whole
from nerloom.corpus.spans import Annotated, Span, drop_spans


def is_task(fields: Fields) -> bool:
    return isinstance(fields.get("data"), dict)


def task_record(source: Source, line: int, task: Fields) -> Annotated | None:
    """The last annotation that was not cancelled is gold. Predictions count only when they are asked for."""
    source.is_export = True
    data = fields_of(task["data"])
    text = text_of(source, line, data)
    document = source.document(text, line, id_of(task) or id_of(data))
    if not source.annotated:
        return Annotated(document)
    annotations = _results(source, line, text, task.get("annotations") or task.get("completions"))
    predictions = _results(source, line, text, task.get("predictions"))
    if source.options.predicted and predictions:
        return Annotated(document, predictions[-1][1])
    for _, spans in predictions:
        drop_spans(source, "a prediction is not gold", text, spans)
    for spans in (spans for cancelled, spans in annotations if cancelled):
        drop_spans(source, "the annotation was cancelled", text, spans)
    if not (finished := [spans for cancelled, spans in annotations if not cancelled]):
        source.drop(line, "the task has no finished annotation", text)
        return None
    for spans in finished[:-1]:
        drop_spans(source, "the task has a later annotation", text, spans)
    return Annotated(document, finished[-1])


def _results(source: Source, line: int, text: str, annotations: Any) -> list[tuple[bool, list[Span]]]:
    """Whether each annotation was cancelled, and its spans: relations and choices are not entities."""
    if not isinstance(annotations, list):
        annotations = [annotations] if annotations else []
    results = []
    for annotation in annotations:
        match annotation:
            case {"result": list(items)} if all(isinstance(item, dict) for item in items):
                values = [item.get("value") for item in items if _is_entity(source, line, item)]
                cancelled = annotation.get("was_cancelled") or annotation.get("skipped")
                results.append((bool(cancelled), spans_of(source, line, text, values)))
            case _:
                raise source.error(
                    line, 'an annotation has no "result" list. Export the project as JSON again.'
                )
    return results


def _is_entity(source: Source, line: int, result: dict[str, Any]) -> bool:
    match result.get("type", "labels"), result.get("value"):
        case "labels", {"labels": [], "text": str(text)}:
            source.drop(line, "the span has no label", whole(text), "?")
        case "labels", _:
            return True
        case "hypertextlabels" | "paragraphlabels", {"text": str(text)}:
            source.drop(line, "the span is in HTML or a dialogue, not in plain text", whole(text), "?")
    return False
