"""Spans given by offsets, checked against their text and turned into entities."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from unicodedata import category

from nerloom.base.errors import InputError
from nerloom.corpus.countings import CODE_POINTS, END_INCLUDED, GRAPHEMES, OTHER_COUNTINGS, UTF_16, Counting
from nerloom.corpus.document import Document, Entity, Line
from nerloom.corpus.source import Source, quoted

UNSPACED = re.compile("[\u3005\u3007\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af]")
"""A character of a script that puts no spaces between words: Han or kana."""
_NO_WORD_EDGES = re.compile(f"{UNSPACED.pattern}|[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff]")
"""The same, and Thai, Lao, Tibetan, Burmese and Khmer."""
_FEWEST_CUT_ENDS = 3


class Span(NamedTuple):
    """An annotation as its file has it."""

    start: int
    end: int
    label: str
    line: Line
    surface: str | None = None
    confidence: float | None = None
    name: str = "the span"
    id: str | None = None


class Annotated(NamedTuple):
    document: Document
    spans: Sequence[Span] = ()
    counting: Counting = CODE_POINTS
    """How its tool counts, which decides where nothing else does."""
    is_stated: bool = False
    """The record itself says how it counts."""


class _Reading(NamedTuple):
    """A record's spans under one counting, with how many are impossible and how odd the rest look."""

    spans: Sequence[Span]
    impossible: list[int]
    oddness: int

    @property
    def misfit(self) -> int:
        return 1000 * len(self.impossible) + self.oddness


_Choices = dict[Counting, _Reading]


def place_spans(source: Source, records: Iterable[Annotated]) -> Iterator[Document]:
    """The documents with their entities. Where a record fits two countings, the rest of the file decides."""
    if not source.annotated:
        yield from (record.document for record in records)
        return
    records = list(records)
    if _cut_short(records):
        source.repair(records[0].document.line, f"offsets were counted {END_INCLUDED.description}")
        records = [each._replace(spans=[s._replace(end=s.end + 1) for s in each.spans]) for each in records]
    readings = {number: _readings(each) for number, each in enumerate(records) if not _is_plain(each)}
    _settle_graphemes(records, readings)
    # A counting that does not apply to a text reads it as code points do.
    support = Counter(
        counting
        for choices in readings.values()
        for best in [_best(choices)]
        for counting in (CODE_POINTS, *OTHER_COUNTINGS)
        if (counting if counting in choices else CODE_POINTS) in best and not counting.needs_surface
    )
    for number, (document, spans, usual, _) in enumerate(records):
        if choices := readings.get(number):
            counting = max(_best(choices), key=lambda each: (support[each], each == usual))
            if impossible := choices[counting].impossible:
                raise _misfit(source, document.text, spans[impossible[0]])
            if counting != usual and choices[counting].spans != spans:
                source.repair(document.line, f"offsets were counted {counting.description}")
            spans = choices[counting].spans
        if spans:
            set_entities(source, document, spans)
        yield document


def _cut_short(records: list[Annotated]) -> bool:
    """Whether, with no stored text to go by, the spans all but always stop one letter before a word's end."""
    short = others = 0
    for document, spans, *_ in records:
        for span in spans:
            if span.surface is not None or others > 20 + short:
                return False
            short += (cuts := cuts_word(document.text, span.end)) and not cuts_word(
                document.text, span.end + 1
            )
            others += not cuts or cuts_word(document.text, span.end + 1)
    return short >= max(_FEWEST_CUT_ENDS, 9 * others)


def _is_plain(record: Annotated) -> bool:
    """Whether the spans fit as they stand, and nothing in the text lets them be meant otherwise."""
    text = record.document.text
    if not record.spans:
        return True
    if "\r" in text or text[:1].isspace() or UTF_16.applies(text):
        return False
    if record.counting != CODE_POINTS and GRAPHEMES.applies(text):
        return False
    return all(
        0 <= s.start <= s.end <= len(text) and s.surface in (None, text[s.start : s.end])
        for s in record.spans
    )


def _readings(record: Annotated) -> _Choices:
    text, spans = record.document.text, record.spans
    if record.is_stated and not (stated := _judge(text, spans, record.counting)).impossible:
        return {record.counting: stated}
    readings = {CODE_POINTS: (literal := _judge(text, spans, CODE_POINTS))}
    has_surfaces = all(span.surface is not None for span in spans)
    if has_surfaces and not literal.impossible:
        return readings
    for counting in OTHER_COUNTINGS:
        if (has_surfaces or not counting.needs_surface) and counting.applies(text):
            readings[counting] = _judge(text, spans, counting)
    return readings


def _settle_graphemes(records: list[Annotated], readings: dict[int, _Choices]) -> None:
    """doccano counts them if the project says so, but its export does not. They must fit far better."""
    of_doccano = [
        n for n in readings if records[n].counting != CODE_POINTS and records[n].spans[0].surface is None
    ]
    trial = {n: _judge(records[n].document.text, records[n].spans, GRAPHEMES) for n in of_doccano}
    otherwise = sum(min(each.misfit for each in readings[n].values()) for n in of_doccano)
    if 2 * sum(each.misfit for each in trial.values()) < otherwise and not any(
        e.impossible for e in trial.values()
    ):
        readings |= {number: {GRAPHEMES: reading} for number, reading in trial.items()}


def _best(choices: _Choices) -> list[Counting]:
    """Those with the fewest impossible spans, and then the fewest odd edges."""
    least = min(reading.misfit for reading in choices.values())
    return [counting for counting, reading in choices.items() if reading.misfit == least]


def _judge(text: str, spans: Sequence[Span], counting: Counting) -> _Reading:
    if counting != CODE_POINTS:
        place = {count: index for index, count in enumerate(counting.counts(text))}
        before, after = counting.shifts
        spans = [
            s._replace(start=place.get(s.start - before, -1), end=place.get(s.end - after, -1)) for s in spans
        ]
    impossible, oddness = [], 0
    for number, span in enumerate(spans):
        found = text[span.start : span.end]
        if not 0 <= span.start <= span.end <= len(text) or not same_words(found, span.surface):
            impossible.append(number)
        else:
            cuts = sum(cuts_word(text, edge) or _cuts_letter(text, edge) for edge in span[:2])
            oddness += 2 * cuts + (found != found.strip())
    return _Reading(spans, impossible, oddness)


def _cuts_letter(text: str, offset: int) -> bool:
    """Whether the offset parts a letter from its accent, or falls within an emoji made of several."""
    following = text[offset : offset + 1]
    return "\u200d" in text[max(offset - 1, 0) : offset + 1] or (
        bool(following) and category(following)[0] == "M"
    )


def same_words(found: str, surface: str | None) -> bool:
    if surface is None or surface == found:
        return True
    # Tools store a line break in a surface as a space, or as a backslash and an n.
    return "".join(found.replace("\\n", "").split()) == "".join(surface.replace("\\n", "").split())


def cuts_word(text: str, offset: int) -> bool:
    """Whether the offset falls between two letters or digits of a script that has spaces."""
    pair = text[max(offset - 1, 0) : offset + 1]
    return len(pair) == 2 and pair.isalnum() and not _NO_WORD_EDGES.search(pair)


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
        yield Entity(start, start + len(name), span.label, name, span.confidence, span.id), span.line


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
