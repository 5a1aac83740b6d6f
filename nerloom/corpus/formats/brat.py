"""brat standoff: a .txt file, and a .ann file whose T lines are its spans."""

import re
from collections.abc import Iterator
from itertools import pairwise

from nerloom.corpus.document import Document
from nerloom.corpus.files import stem_of, text_of_annotations
from nerloom.corpus.source import Source, quoted
from nerloom.corpus.spans import Annotated, Span, place_spans
from nerloom.corpus.tags import plain_label

_SPAN = re.compile(r"(T\S*)\s+(\S+) +(\d{1,12} +\d{1,12}(?:; *\d{1,12} +\d{1,12})*)(?:\s+(.*))?")
_OTHER = re.compile(r"[REAMN]\d\S*\s|[#*]")
"""Relations, events, attributes, normalisations, notes and equivalences."""


def read(source: Source) -> Iterator[Document]:
    text = Source(text_of_annotations(source.path), source.options).text()
    lines = enumerate(source.lines(), 1) if source.annotated else ()
    spans = [span for number, line in lines for span in _spans(source, text, line.strip(), number)]
    return place_spans(source, [Annotated(source.document(text, 1, stem_of(source.path)), spans)])


def _spans(source: Source, text: str, line: str, number: int) -> list[Span]:
    if not line or _OTHER.match(line):
        return []
    if not (match := _SPAN.fullmatch(line)):
        raise source.error(number, f'{quoted(line)} is not brat. A span reads "T1<tab>PER 0 3<tab>Pia".')
    name, label, places, surface = match.groups()
    edges = [int(edge) for edge in re.findall(r"\d+", places)]
    return join_fragments(
        source, text, edges, Span(edges[0], edges[-1], plain_label(label), number, surface, name=name)
    )


def join_fragments(source: Source, text: str, edges: list[int], span: Span) -> list[Span]:
    """The span, unless more than white space parts its fragments, as a line break does in brat."""
    # Gaps are judged by length as well as by content, since offsets may yet turn out to be counted otherwise.
    gaps = list(pairwise(edges))[1::2]
    if any(text[start:end].strip() for start, end in gaps) and not _wraps(text, span.surface, gaps):
        source.drop(span.line, "the span is discontinuous", span.surface or "", span.label)
        return []
    return [span]


def _wraps(text: str, surface: str | None, gaps: list[tuple[int, int]]) -> bool:
    if not surface or any(end - start > 2 for start, end in gaps):
        return False
    return re.search(r"\s+".join(map(re.escape, surface.split())), text) is not None
