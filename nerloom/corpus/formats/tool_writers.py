"""Documents as annotation tools import them, with the user's ids and other fields."""

from collections.abc import Iterable, Iterator

from nerloom.corpus.countings import GRAPHEMES, UTF_16, Counting
from nerloom.corpus.document import Document, Entity
from nerloom.corpus.formats.json_text import json_text

DOCCANO_COUNTINGS = {"UTF-16": UTF_16, "graphemes": GRAPHEMES}
"""The values of `offsets`, a field that we write for doccano and that its export gives back."""
SHORT_EXPORT_KEYS = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")
"""What Label Studio's JSON-MIN and CSV add to a task's data."""
_TAKEN_IN_TASKS = {"id", "text", "label", "meta", *SHORT_EXPORT_KEYS}


def doccano(documents: Iterable[Document], offsets: str) -> Iterator[str]:
    """Every record has the same keys, since doccano cannot import a field that some records lack."""
    for document in documents:
        spans = _counted(document, DOCCANO_COUNTINGS[offsets])
        suggested = any(entity.confidence is not None for entity in document.entities)
        record = {"id": document.id, "text": document.text, "label": spans, "meta": document.meta}
        record |= {"offsets": offsets, "suggested": outline(spans if suggested else ())}
        # doccano guesses a file's encoding, and guesses wrong for English with a few emoji.
        yield json_text(record, only_ascii=True) + "\n"


def outline(spans: Iterable[tuple[int, int, str]]) -> str:
    """Spans as text, by which an export shows whether anybody changed a model's suggestions."""
    return ", ".join(f"{start}-{end} {label}" for start, end, label in sorted(spans))


def _counted(document: Document, counting: Counting) -> list[tuple[int, int, str]]:
    if not counting.applies(document.text):
        return [entity[:3] for entity in document.entities]
    counts = counting.counts(document.text)
    return [(counts[entity.start], counts[entity.end], entity.label) for entity in document.entities]


def prodigy(documents: Iterable[Document]) -> Iterator[str]:
    for document in documents:
        spans = [
            {"start": e.start, "end": e.end, "label": e.label, "text": e.text}
            | ({"kb_id": e.id} if e.id else {})
            for e in document.entities
        ]
        yield (
            json_text({"id": document.id, "text": document.text, "spans": spans, "meta": document.meta})
            + "\n"
        )


def label_studio(documents: Iterable[Document]) -> Iterator[str]:
    """Tasks with predictions, named as in Label Studio's own template for named entities."""
    yield "["
    for number, document in enumerate(documents):
        free = {key: value for key, value in document.meta.items() if key not in _TAKEN_IN_TASKS}
        taken = {key: value for key, value in document.meta.items() if key in _TAKEN_IN_TASKS}
        data = {"id": document.id, "text": document.text} | free | ({"meta": taken} if taken else {})
        results = [_result(entity, f"e{at}") for at, entity in enumerate(document.entities)]
        task = {"data": data, "predictions": [{"model_version": "nerloom", "result": results}]}
        yield (",\n" if number else "\n") + json_text(task)
    yield "\n]\n"


def _result(entity: Entity, id: str) -> dict[str, object]:
    value = {"start": entity.start, "end": entity.end, "text": entity.text, "labels": [entity.label]}
    score = {} if entity.confidence is None else {"score": float(entity.confidence)}
    note = {} if entity.id is None else {"meta": {"text": [entity.id]}}
    return {
        "id": id,
        "from_name": "label",
        "to_name": "text",
        "type": "labels",
        "value": value,
        **score,
        **note,
    }
