"""JSON that every parser, terminal and line reader takes as it is meant."""

import json
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, time
from functools import lru_cache
from json.encoder import encode_basestring as _string
from typing import Any

from nerloom.corpus.document import Entity

# JSON allows these unescaped, but terminals obey some, line readers break at some, and UTF-8 lacks the rest.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


class JsonFields(Mapping[str, Any]):
    """An object that stays as it is spelled, since a row's other fields mostly just pass through."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    def __getitem__(self, key: str) -> Any:
        return _parsed(self.text)[key]

    def __iter__(self) -> Iterator[str]:
        return iter(_parsed(self.text))

    def __len__(self) -> int:
        return len(_parsed(self.text))

    def __bool__(self) -> bool:
        return self.text != "{}"

    def __repr__(self) -> str:
        return repr(_parsed(self.text))


_parsed = lru_cache(1)(json.loads)


def _spelled(value: object) -> Any:
    """A value for which JSON has no type."""
    if isinstance(value, JsonFields):
        return dict(value)
    if isinstance(value, bytes):
        return b64encode(value).decode()
    return value.isoformat() if isinstance(value, date | time) else str(value)


_ENCODERS = {
    only: json.JSONEncoder(ensure_ascii=only, allow_nan=False, default=_spelled) for only in (False, True)
}


def json_text(value: object, *, only_ascii: bool = False) -> str:
    """A table's dates and decimals become text, and NaN, which JSON lacks, becomes null."""
    if type(value) is JsonFields and not only_ascii:
        return escaped(value.text)
    try:
        return escaped(_ENCODERS[only_ascii].encode(value))
    except ValueError:
        finite = json.loads(json.dumps(value, default=_spelled), parse_constant=lambda _: None)
        return json_text(finite, only_ascii=only_ascii)


def as_text(value: object) -> str:
    """A cell of any type, where text is needed."""
    if value is None or isinstance(value, str):
        return value or ""
    return json_text(value) if isinstance(value, bool | list | tuple | dict) else _spelled(value)


def entities_json(entities: Iterable[Entity]) -> str:
    return f"[{', '.join(map(_entity_json, entities))}]"


def _entity_json(entity: Entity) -> str:
    start, end, label, text, confidence, id = entity
    rest = "" if confidence is None else f', "confidence": {float(confidence)}'
    if id is not None:
        rest += f', "id": {_string(id)}'
    return f'{{"start": {start}, "end": {end}, "label": {_string(label)}, "text": {_string(text)}{rest}}}'


def escaped(line: str) -> str:
    if line.isascii() and "\x7f" not in line:
        return line
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line)
