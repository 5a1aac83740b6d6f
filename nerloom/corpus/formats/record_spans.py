"""Where a record has its text and its spans, and what the keys of a span are called."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from nerloom.corpus.document import Line
from nerloom.corpus.formats.json_text import as_text
from nerloom.corpus.formats.record import Record, spellings
from nerloom.corpus.layout import heading
from nerloom.corpus.source import Source, quoted, whole
from nerloom.corpus.spans import Span, drop_spans
from nerloom.corpus.tags import plain_label

# All keys are as `heading` spells them, and the likeliest come first.
TEXT_KEYS = ("text", "fulltext", "originaltext", "data", "content", "body", "sentence", "document")
_USUAL_KEYS = frozenset(("entities", "spans", "ents", "label", "labels", "annotations", "annotation", "ner"))
"""Of the list of spans. One under any other key is read if it is the only one."""
_NEVER_SPANS = ("tokens", "sents", "sentences", "relations", "meta", "metadata", "metrics", "versions")
_PREDICTED = re.compile(r"predict|suggest|^(model|auto|silver|weak)|^preds?($|ent|span|label|ner)|preds?$")

_EDGE_KEYS = (
    ("start", "end"),  # nerloom, spaCy, Prodigy, Label Studio, Argilla, SpERT
    ("startoffset", "endoffset"),  # doccano, SageMaker
    ("beginoffset", "endoffset"),  # Amazon Comprehend
    ("startposition", "endposition"),  # Presidio
    ("startidx", "endidx"),  # CMeEE
    ("startpos", "endpos"),  # CCKS, LUIS
    ("startindex", "endindex"),
    ("startchar", "endchar"),
    ("charstart", "charend"),
    ("begin", "end"),
    ("offset", "length"),  # Azure
)
_LABEL_KEYS = (
    "label",
    "labels",
    "taxonomy",
    "entitytype",
    "labeltype",
    "type",
    "tag",
    "entitygroup",
    "category",
    "entity",
)
_SURFACE_KEYS = ("text", "entityvalue", "entitytext", "spantext", "surface", "mention", "entity")
_MOST_DEPTH = 3


class _SpanKeys(NamedTuple):
    """A span's keys as they are written."""

    start: Any
    end: Any
    has_length: bool
    labels: list[Any]
    surfaces: list[Any]
    confidence: str | None
    answer: str | None


_TRIPLE = _SpanKeys(0, 1, False, [2], [], None, None)


@lru_cache(1024)
def _span_keys(written: tuple[str, ...]) -> _SpanKeys | None:
    keys = spellings(written)
    for start, end in _EDGE_KEYS:
        if start in keys and end in keys:
            labels, surfaces = (
                [keys[key] for key in each if key in keys] for each in (_LABEL_KEYS, _SURFACE_KEYS)
            )
            rest = keys.get("confidence"), keys.get("answer")
            return _SpanKeys(keys[start], keys[end], end == "length", labels, surfaces, *rest)
    return None


def text_key(source: Source, fields: dict[str, Any]) -> str | None:
    """The key of the text as it is written. A field of any name will do if nothing else could be the text."""
    keys, chosen = spellings(tuple(fields)), source.options.token_column
    for key in [heading(chosen)] if chosen else TEXT_KEYS:
        if key in keys and isinstance(fields[keys[key]], str):
            return keys[key]
    strings = [written for key, written in keys.items() if isinstance(fields[written], str) and key != "id"]
    inner = [spellings(tuple(value)).keys() for value in fields.values() if isinstance(value, dict)]
    return (
        strings[0]
        if len(strings) == 1 and not chosen and not any(each & TEXT_KEYS for each in inner)
        else None
    )


def no_text(source: Source, line: Line, keys: Iterable[Any]) -> Exception:
    wanted, present = source.options.token_column or "text", ", ".join(map(str, keys))
    remedy = "Add it, or name the key of the text or tokens with `token_column`."
    if not source.annotated:
        remedy = "Add it, or name the key of the text with --text-column."
    return source.error(line, f"the record has no {quoted(wanted)}, only {quoted(present, 200)}. {remedy}")


def take_text(source: Source, record: Record, earlier_key: str = "") -> str:
    """In raw text a null is an empty text, and so is the lack of the key that earlier records had."""
    key = text_key(source, record.fields)
    if not source.annotated and (key is None or heading(key) not in TEXT_KEYS):
        usual = [heading(source.options.token_column)] if source.options.token_column else TEXT_KEYS
        plain = (record.keys[each] for each in usual if each in record.keys and _is_plain(record.get(each)))
        key = next(plain, earlier_key if earlier_key and earlier_key not in record.fields else key)
    if key is None:
        raise no_text(source, record.line, record.written_keys)
    if key not in (earlier_key, "text") and not source.options.token_column:
        tell_text_column(source, key)
    record.text_key = key
    return mended(source, record.line, as_text(record.fields.pop(key, None)))


def tell_text_column(source: Source, name: str) -> None:
    if heading(name) != "text":
        source.tell(f"the text is read from {quoted(name)}. `--text-column` chooses otherwise.")


def _is_plain(value: object) -> bool:
    return not isinstance(value, list | dict)


def mended(source: Source, line: Line, text: str) -> str:
    if (result := whole(text)) != text:
        source.repair(line, "half of a surrogate pair became U+FFFD")
    return result


def is_span(item: Any) -> bool:
    if isinstance(item, dict):
        keys = _span_keys(tuple(item))
        return bool(keys and keys.labels)
    match item:
        case [int(), int(), str(), *_]:
            return True
    return False


def holds_spans(key: str, values: list[Any]) -> bool:
    """Whether a column with these first values is an annotation."""
    lists = [value for value in values if value and not isinstance(value, str | int | float)]
    if not lists:
        return heading(key) in ("entities", "spans") and [] in values
    return all(isinstance(each, list) and is_span(each[0]) for each in lists)


class _Found(NamedTuple):
    path: tuple[str, ...]
    items: list[Any]


@lru_cache(4096)
def _role(key: Any) -> str:
    name = heading(str(key))
    if name in _USUAL_KEYS or name in _NEVER_SPANS:
        return "usual" if name in _USUAL_KEYS else "never"
    return "predicted" if _PREDICTED.search(name) else "other"


def _lists(fields: dict[str, Any], above: tuple[str, ...] = ()) -> Iterator[_Found]:
    """Every list of spans, also within objects, and every empty list, which may be one."""
    for key, value in fields.items():
        if not isinstance(value, (list, tuple, dict)) or (role := _role(key)) == "never":
            continue
        path = (*above, key)
        if not isinstance(value, dict):
            if not value or is_span(value[0]):
                yield _Found(path, list(value))
        elif is_span(value):
            yield _Found(path, [value])
        elif role == "usual" and (items := _by_label(value)) is not None:
            yield _Found(path, items)
        elif len(path) < _MOST_DEPTH and not isinstance(value.get("text"), str):
            yield from _lists(value, path)


def _by_label(labels: dict[str, Any]) -> list[Any] | None:
    """{"PER": [[0, 3]]}, or CLUENER's {"PER": {"Pia": [[0, 2]]}}, whose names show how ends are counted."""
    items = []
    for label, names in labels.items():
        for name, places in names.items() if isinstance(names, dict) else [(None, names)]:
            if not isinstance(places, list) or not (places or name):
                return None
            for place in places:
                match place:
                    case [int(start), int(end)]:
                        items.append({"start": start, "end": end, "label": label, "text": name})
                    case _:
                        return None
    return items


class SpanFinder:
    """Takes the annotations out of each record of a file, and refuses to choose between two fields."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._chosen = source.options.tag_column and heading(source.options.tag_column)
        self._seen: set[tuple[str, ...]] = set()

    def take(self, record: Record) -> list[Any] | None:
        """None if no field says what the entities are, not even that there are none."""
        found = list(_lists(record.fields))
        if (
            len(found) == 1
            and found[0].items
            and self._is_usual(found[0].path)
            and not (self._chosen or self._seen)
        ):
            del record.fields[found[0].path[0]]
            return found[0].items
        if not self._source.annotated:
            for path, items in found:
                if items or (self._is_usual(path) and not heading(path[0]).startswith("label")):
                    record.fields.pop(path[0], None)
            return None
        gold = self._named(found) if self._chosen else self._gold(record, found)
        for path, _ in gold:
            record.fields.pop(path[0], None)
        return [item for _, items in gold for item in items] if gold else None

    def _is_usual(self, path: tuple[str, ...]) -> bool:
        return len(path) == 1 and _role(path[0]) == "usual"

    def _named(self, found: list[_Found]) -> list[_Found]:
        names = [{heading(str(name)) for name in (path[0], path[-1], path)} for path, _ in found]
        return [each for each, own in zip(found, names, strict=True) if self._chosen in own]

    def _gold(self, record: Record, found: list[_Found]) -> list[_Found]:
        predicted = [each for each in found if "predicted" in map(_role, each.path)]
        if self._source.options.predicted and predicted:
            record.not_gold = ""
            return predicted[-1:]
        found = [each for each in found if each not in predicted]
        usual = [each for each in found if self._is_usual(each.path)]
        self._seen.update(each.path for each in found if each.items and each not in usual)
        others = [each for each in found if each.path in self._seen]
        if len(others) + bool(usual) > 1:
            names = ", ".join(quoted(".".join(map(str, each.path))) for each in usual + others)
            remedy = "Name the one that holds the entities with `tag_column` (--tag-column)."
            raise self._source.error(record.line, f"several fields hold spans: {names}. {remedy}")
        empty = [each for each in found if _role(each.path[-1]) == "usual"]
        if not (gold := usual or others or empty) and predicted:
            record.not_gold = record.not_gold or "the record has predictions but no annotation"
        return gold

    def refuse_other_content(self, record: Record) -> None:
        """For a record without spans: a field that should hold them must not hold something else."""
        for key in [self._chosen] if self._chosen else sorted(_USUAL_KEYS & record.keys.keys()):
            value = record.get(key)
            is_class = key in ("label", "labels") and not str(value).lstrip().startswith(("[", "{"))
            if value and not is_class:
                raise self._source.error(
                    record.line,
                    f"{quoted(record.keys[key])} holds {quoted(value)}, which is not a list of spans such as "
                    '[[0, 3, "PER"]]. Export the entity annotations, or name their key with `tag_column`.',
                )
            if value == "":  # An empty cell.
                record.items = []
                record.discard(key)


def spans_of(source: Source, line: Line, text: str, items: Iterable[Any]) -> list[Span]:
    """A span for each label of each annotation, but for those that Prodigy's annotator turned down."""
    spans: list[Span] = []
    for item in items:
        keys = _span_keys(tuple(item)) if isinstance(item, dict) else _TRIPLE
        if keys is None or (keys is _TRIPLE and not (isinstance(item, (list, tuple)) and len(item) > 2)):
            raise _not_a_span(source, line, item)
        start, end = item[keys.start], item[keys.end]
        if type(start) is not int or type(end) is not int:
            start, end = _offset(start), _offset(end)
        for label_key in keys.labels:
            if labels := _labels(source, item[label_key]):
                break
        else:
            raise _not_a_span(source, line, item)
        if start is None or end is None:
            raise _not_a_span(source, line, item)
        end += start * keys.has_length
        surface = _surface(text, item, keys.surfaces, label_key) if keys.surfaces else None
        confidence = item[keys.confidence] if keys.confidence else None
        confidence = (
            float(confidence) if isinstance(confidence, (int, float)) and 0 <= confidence <= 1 else None
        )
        # Tools number their spans under "id" too. Beside a confidence it is ours: what a list calls the name.
        id = whole(item["id"]) if confidence is not None and isinstance(item.get("id"), str) else None
        found = [Span(start, end, label, line, surface, confidence, id=id) for label in labels]
        if keys.answer and (reason := refusal(item[keys.answer])):
            drop_spans(source, reason, text, found)
        else:
            spans += found
    return spans


def refusal(answer: object) -> str:
    """Why Prodigy's answer to a record or a single span makes it no gold, if it does."""
    word = str(answer).strip().lower()
    return f'the answer was "{word}"' if word in ("reject", "ignore") else ""


def _not_a_span(source: Source, line: Line, item: Any) -> Exception:
    remedy = "It needs a start, an end and a label by name; integer labels need `labels`."
    return source.error(line, f"{quoted(item, 100)} is not a span. {remedy}")


def _surface(text: str, item: Any, keys: list[str], label_key: str) -> str | None:
    """A field such as "entity" may hold an id or a normal form, so it counts only if the text has it."""
    for key in keys:
        if (
            key != label_key
            and isinstance(value := item[key], str)
            and (key.lower() == "text" or value in text)
        ):
            return whole(value)
    return None


def _offset(value: object) -> int | None:
    match = re.fullmatch(r"\s*(-?[0-9]{1,12})(\.0*)?\s*", str(value))
    return int(match[1]) if match else None


_plain_label = lru_cache(2048)(lambda label: plain_label(whole(label)))


def _labels(source: Source, value: object) -> list[str]:
    """None at all if any is unreadable. A list within the list is a path in Label Studio's taxonomy."""
    if isinstance(value, str):
        return [label] if (label := _plain_label(value)) else []
    if isinstance(value, int) and 0 <= value < len(source.options.labels):
        return [source.options.labels[value]]
    if not isinstance(value, list):
        return []
    labels = [_labels(source, "/".join(map(str, each)) if isinstance(each, list) else each) for each in value]
    return [label for (label,) in labels] if all(labels) else []
