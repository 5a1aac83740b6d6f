"""Spans given by offsets, checked against their text and turned into entities."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from nerloom.base.errors import InputError
from nerloom.corpus.document import Document, Entity, Line
from nerloom.corpus.source import Source, quoted

UNSPACED = re.compile("[\u3005\u3007\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af]")
"""A character of a script that puts no spaces between words: Han or kana."""


class Span(NamedTuple):
    """An annotation as its file has it."""

    start: int
    end: int
    label: str
    line: Line
    surface: str | None = None
    confidence: float | None = None
    name: str = "the span"


class Annotated(NamedTuple):
    document: Document
    spans: Sequence[Span] = ()


class _Counting(NamedTuple):
    """A way to count offsets. `applies` finds a character that it counts unlike Python."""

    description: str
    applies: re.Pattern[str]
    width: Callable[[str], int]
    needs_surface: bool = False
    origin: int = 0


def _utf16(character: str) -> int:
    return 1 + (character > "\uffff")


_ASTRAL, _RETURN, _ANY = re.compile("[^\0-\uffff]"), re.compile("\r"), re.compile("")
_CODE_POINTS = _Counting("in code points", _ANY, len)
_COUNTINGS = (
    _Counting("in UTF-16 units", _ASTRAL, _utf16),
    _Counting("without carriage returns", _RETURN, lambda c: c != "\r"),
    _Counting("in UTF-16 units without carriage returns", _RETURN, lambda c: _utf16(c) - (c == "\r")),
    _Counting("with carriage returns that are gone", re.compile("\n"), lambda c: 1 + (c == "\n"), True),
    _Counting("with a byte-order mark", _ANY, len, True, origin=1),
)


class _Reading(NamedTuple):
    """A record's spans under one counting, with how many are impossible and how odd the rest look."""

    spans: Sequence[Span]
    impossible: list[int]
    oddness: int


def place_spans(source: Source, records: Iterable[Annotated]) -> Iterator[Document]:
    """The documents with their entities. Where a record fits two countings, the rest of the file decides."""
    if not source.annotated:
        yield from (record.document for record in records)
        return
    records = list(records)
    readings = [_readings(record.document.text, record.spans) for record in records]
    support = dict.fromkeys((_CODE_POINTS, *_COUNTINGS), 0)
    for best in (_best_countings(choices) for choices in readings if len(choices) > 1):
        if best == [_CODE_POINTS] or _CODE_POINTS not in best:
            support[best[0]] += 1
    for (document, spans), choices in zip(records, readings, strict=True):
        counting = max(_best_countings(choices), key=support.__getitem__)
        if choices[counting].impossible:
            raise _misfit(source, document.text, spans[choices[counting].impossible[0]])
        if choices[counting].spans != choices[_CODE_POINTS].spans:
            source.repair(document.line, f"offsets were counted {counting.description}")
        set_entities(source, document, choices[counting].spans)
        yield document


def _readings(text: str, spans: Sequence[Span]) -> dict[_Counting, _Reading]:
    readings = {_CODE_POINTS: (literal := _judge(text, spans))}
    has_surfaces = all(span.surface is not None for span in spans)
    if has_surfaces and not literal.impossible:
        return readings
    for counting in _COUNTINGS:
        if (has_surfaces or not counting.needs_surface) and counting.applies.search(text):
            counts = accumulate(map(counting.width, text), initial=counting.origin)
            place = {count: index for index, count in enumerate(counts)}
            moved = [
                span._replace(start=place.get(span.start, -1), end=place.get(span.end, -1)) for span in spans
            ]
            readings[counting] = _judge(text, moved)
    return readings


def _best_countings(readings: dict[_Counting, _Reading]) -> list[_Counting]:
    """Those with the fewest impossible spans, and then the fewest odd edges."""
    misfit = {counting: (len(reading.impossible), reading.oddness) for counting, reading in readings.items()}
    return [counting for counting in readings if misfit[counting] == min(misfit.values())]


def _judge(text: str, spans: Sequence[Span]) -> _Reading:
    impossible, oddness = [], 0
    for number, span in enumerate(spans):
        found = text[span.start : span.end]
        if not 0 <= span.start <= span.end <= len(text) or not _same_words(found, span.surface):
            impossible.append(number)
        else:
            cuts = cuts_word(text, span.start) + cuts_word(text, span.end)
            oddness += 2 * cuts + (found != found.strip())
    return _Reading(spans, impossible, oddness)


def _same_words(found: str, surface: str | None) -> bool:
    if surface is None or surface == found:
        return True
    # Tools store a line break in a surface as a space, or as a backslash and an n.
    return "".join(found.replace("\\n", "").split()) == "".join(surface.replace("\\n", "").split())


def cuts_word(text: str, offset: int) -> bool:
    """Whether the offset falls between two letters or digits of a script that has spaces."""
    pair = text[max(offset - 1, 0) : offset + 1]
    return len(pair) == 2 and pair.isalnum() and not UNSPACED.search(pair)


def _misfit(source: Source, text: str, span: Span) -> InputError:
    place = f"{span.name} at {span.start} to {span.end}"
    if 0 <= span.start <= span.end <= len(text):
        cause = f"should be {quoted(span.surface)}, but the text has {quoted(text[span.start : span.end])}"
    else:
        cause = f"does not lie within its text of {len(text)} characters"
    return source.error(span.line, f"{place} {cause}. Was the text edited? Mend the offsets, or remove it.")


def trimmed(source: Source, text: str, spans: Sequence[Span]) -> Iterator[tuple[Entity, Line]]:
    """Each entity without white space at its edges, and its line."""
    for span in spans:
        found = text[span.start : span.end]
        if not (name := found.strip()):
            source.drop(span.line, "the span holds no text", found, span.label)
            continue
        if name != found:
            source.repair(span.line, "white space was trimmed from a span")
        start = span.start + found.index(name)
        yield Entity(start, start + len(name), span.label, name, span.confidence), span.line


def set_entities(source: Source, document: Document, spans: Sequence[Span]) -> None:
    """Give a document the spans that are known to fit its text: trimmed, in order, and each once."""
    entities, lines = [], {}
    for entity, line in trimmed(source, document.text, spans):
        if (key := entity[:3]) in lines:
            source.drop(line, "repeats a span", entity.text, entity.label)
        else:
            entities.append(entity)
            lines[key] = line
    document.entities = sorted(entities, key=lambda entity: (entity.start, -entity.end))
    own = {key: line for key, line in lines.items() if line != document.line and isinstance(line, int)}
    document.entity_lines = own or None


def drop_spans(source: Source, reason: str, text: str, spans: Iterable[Span]) -> None:
    for span in spans:
        source.drop(span.line, reason, span.surface or text[span.start : span.end], span.label)
