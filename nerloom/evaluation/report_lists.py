"""The report's lists of errors and likely mistakes, as data that its script searches and draws."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from markupsafe import Markup

from nerloom.base.terminal import printable
from nerloom.corpus.display import direction
from nerloom.corpus.passages import Passages
from nerloom.corpus.source import line_at
from nerloom.evaluation.disagreements import KINDS, Disagreement

MOST_BYTES = 4_000_000
"""For one list. Some 20,000 errors fit with their whole context, and twice as many with the least."""
_REACHES = (12, 5, 2)
_LONGEST_TEXT = 300

Judged = tuple[Disagreement, float | None]
"""With the model's confidence."""


class Listing(NamedTuple):
    data: Markup
    """JSON that is safe inside a script element."""
    size: int
    """How many it holds."""


def listing(found: Sequence[Judged], passages: Passages) -> Listing:
    """All of them, with less context if that is needed to fit. Only if that fails too, an even sample."""
    for reach in _REACHES:
        rows = [script_json(_row(*each, passages, reach)) for each in found]
        if (size := sum(len(row.encode()) + 1 for row in rows)) <= MOST_BYTES:
            break
    if size > MOST_BYTES:
        count = len(rows) * MOST_BYTES // size
        rows = [rows[at * len(rows) // count] for at in range(count)]
    return Listing(Markup(f"[{','.join(rows)}]"), len(rows))


def script_json(value: object) -> Markup:
    """Without a "<", nothing in it can end the element."""
    return Markup(json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"))


def as_text(text: str) -> str:
    """Neither overlong, nor with a control character."""
    ellipsis = "…" if len(text) > _LONGEST_TEXT else ""
    return printable(text[:_LONGEST_TEXT].replace("\r\n", " ").replace("\n", " ")) + ellipsis


def _row(it: Disagreement, confidence: float | None, passages: Passages, reach: int) -> list[Any]:
    """In the order in which report.js unpacks it."""
    quote = passages.around(it.start, it.end, reach)[:3]
    names_differ = it.kind == "wrong boundary"
    sides = [
        [[as_text(each.label), *([as_text(each.text)] if names_differ else [])] for each in side]
        for side in (it.gold, it.predicted)
    ]
    sure = None if confidence is None else round(confidence, 4)
    place, is_rtl = as_text(place_of(it, passages)), direction("".join(quote)) == "rtl"
    return [KINDS.index(it.kind), *map(as_text, quote), *sides, sure, place, int(is_rtl)]


def place_of(it: Disagreement, passages: Passages) -> str:
    """File and line. Where a line may hold a whole document or several, also its id and the offsets."""
    starts = passages.tokens.text_starts
    number = int(starts.searchsorted(it.start, "right")) - 1
    document, origin = passages.documents[number], int(starts[number])
    start, end = it.start - origin, it.end - origin
    if document.tokens and document.tokens.lines is not None:
        return f"{document.source}:{line_at(document, start)}"
    if document.entity_lines and it.gold:
        span = it.gold[0].start - origin, it.gold[0].end - origin, it.gold[0].label
        return f"{document.source}:{document.entity_lines.get(span, document.line)}"
    name = "" if document.id.endswith(f":{document.line}") else f", id {document.id}"
    # The lines of a standoff file are its entities', and none stands for text that is not annotated.
    line = "" if document.entity_lines else f":{document.line}"
    return f"{document.source}{line}{name}, characters {start}–{end}"
