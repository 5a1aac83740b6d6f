"""Records that hold a text and offsets: nerloom, doccano, Prodigy, spaCy and Label Studio's JSON-MIN."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from nerloom.corpus.layout import heading
from nerloom.corpus.source import Source, quoted, whole
from nerloom.corpus.spans import Annotated, Span, drop_spans
from nerloom.corpus.tags import plain_label

Fields = dict[str, Any]

TEXT_KEYS = ("text", "data", "content", "body", "sentence", "document")
_SPAN_KEYS = ("entities", "spans", "ents", "label", "labels", "annotations", "annotation")
_NOT_SPAN_KEYS = ("tokens", "sents", "sentences", "relations", "predictions", "comments")
_key = lru_cache(1024)(heading)


def fields_of(record: dict[str, Any]) -> Fields:
    """The values that are present, under their keys as `heading` spells them."""
    return {_key(key): value for key, value in record.items() if value is not None}


def first_of(fields: Fields, keys: Iterable[str], kind: type | tuple[type, ...]) -> Any:
    for key in keys:
        if key in fields and isinstance(fields[key], kind):
            return fields[key]
    return None


def id_of(fields: Fields) -> str | None:
    return None if (id := first_of(fields, ["id"], (str, int))) is None else whole(str(id))


def span_record(source: Source, line: int, fields: Fields) -> Annotated | None:
    """A record's text and spans, or None if it is not gold."""
    text = text_of(source, line, fields)
    document = source.document(text, line, id_of(fields))
    if not source.annotated:
        return Annotated(document)
    items = _span_items(source, line, fields)
    # nerloom's own files may stem from column files, which repeat sentences on purpose.
    own = all(isinstance(item, dict) and "start" in item for item in items)
    source.is_export |= not (own and fields.keys() <= {"id", "text", "entities"})
    spans = spans_of(source, line, text, items)
    if reason := _why_not_gold(fields):
        source.drop(line, reason, text)
        drop_spans(source, reason, text, spans)
        return None
    return Annotated(document, spans)


def _why_not_gold(fields: Fields) -> str | None:
    """Prodigy answers a whole record or a single span."""
    if (answer := str(fields.get("answer", "")).strip().lower()) in ("reject", "ignore"):
        return f'the answer was "{answer}"'
    return "the annotation was cancelled" if fields.get("wascancelled") is True else None


def text_of(source: Source, line: int, fields: Fields) -> str:
    chosen = source.options.token_column
    text = first_of(fields, [heading(chosen)] if chosen else TEXT_KEYS, str)
    others = [value for key, value in fields.items() if isinstance(value, str) and key != "id"]
    if text is None and not chosen and len(others) == 1:
        text = others[0]
    if text is None:
        raise source.error(
            line,
            f"the record has no {quoted(chosen or 'text')}, only {quoted(', '.join(fields))}. "
            "Add it, or name the key of the text or tokens with `token_column`.",
        )
    if (mended := whole(text)) != text:
        source.repair(line, "half of a surrogate pair became U+FFFD")
    return mended


def _span_items(source: Source, line: int, fields: Fields) -> list[Any]:
    """The annotations, under a usual key or, as Label Studio's short export names them freely, any."""
    if chosen := source.options.tag_column:
        keys = [heading(chosen)]
    else:
        keys = [*_SPAN_KEYS, *(key for key in fields if key not in _SPAN_KEYS + _NOT_SPAN_KEYS)]
    present = [key for key in keys if fields.get(key)]
    items = [item for key in present if _holds_spans(fields[key], key) for item in fields[key]]
    if not items and (odd := [key for key in present if key in _SPAN_KEYS or chosen]):
        raise source.error(
            line,
            f"{quoted(odd[0])} holds {quoted(fields[odd[0]])}, which is not a list of spans such as "
            '[[0, 3, "PER"]]. Export the entity annotations, or name their key with `tag_column`.',
        )
    return items


def _holds_spans(value: Any, key: str) -> bool:
    match value:
        case [[int(), int(), str(), *_], *_]:
            return True
        case [dict(first), *_] if {"label", "labels"} & fields_of(first).keys():
            return key in _SPAN_KEYS or bool({"start", "startoffset"} & fields_of(first).keys())
        case [dict() | list(), *_]:
            return key in _SPAN_KEYS
    return False


def spans_of(source: Source, line: int, text: str, items: Iterable[Any]) -> list[Span]:
    spans: list[Span] = []
    for item in items:
        found = _span(source, line, item)
        if isinstance(item, dict) and (reason := _why_not_gold(fields_of(item))):
            drop_spans(source, reason, text, found)
        else:
            spans += found
    return spans


def _span(source: Source, line: int, item: Any) -> list[Span]:
    """A span for each of an annotation's labels."""
    fields: Fields = {}
    if isinstance(item, dict):
        fields = fields_of(item)
    elif isinstance(item, list):
        fields = dict(zip(("start", "end", "label"), item, strict=False))
    start = _offset(first_of(fields, ("start", "startoffset", "startchar", "begin"), (int, float, str)))
    end = _offset(first_of(fields, ("end", "endoffset", "endchar"), (int, float, str)))
    labels = first_of(fields, ("label", "labels", "type", "tag", "entity", "entitygroup"), (str, int, list))
    labels = [_label(source, label) for label in (labels if isinstance(labels, list) else [labels])]
    if start is None or end is None or not labels or not all(labels):
        remedy = "It needs a start, an end and a label by name; integer labels need `labels`."
        raise source.error(line, f"{quoted(item, 100)} is not a span. {remedy}")
    surface = first_of(fields, ["text"], str)
    confidence = first_of(fields, ["confidence"], (int, float))
    confidence = float(confidence) if confidence is not None and 0 <= confidence <= 1 else None
    return [Span(start, end, label, line, surface and whole(surface), confidence) for label in labels]


def _offset(value: object) -> int | None:
    if type(value) is int:
        return value
    match = re.fullmatch(r"\s*(-?[0-9]{1,12})(\.0*)?\s*", str(value))
    return int(match[1]) if match else None


def _label(source: Source, label: object) -> str:
    if isinstance(label, int) and 0 <= label < len(source.options.labels):
        return source.options.labels[label]
    return plain_label(whole(label)) if isinstance(label, str) else ""
