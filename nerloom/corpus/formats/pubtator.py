"""PubTator: a title and an abstract, then a row for each span, with offsets that run through both."""

import re
from collections.abc import Iterator

from nerloom.corpus.document import Document
from nerloom.corpus.source import Source, quoted
from nerloom.corpus.spans import Annotated, Span, place_spans
from nerloom.corpus.tags import plain_label

_START = re.compile(r"\s*[^\s|]+\|t\|")
_PASSAGE = re.compile(r"([^\s|]+)\|([a-z_]+)\|(.*)", re.DOTALL)
_SPAN = re.compile(r"(\S+)\t *([0-9]{1,12}) *\t *([0-9]{1,12}) *\t([^\t]*)\t([^\t]*\S)")
_RELATION = re.compile(r"\S+\t *[A-Za-z][^\t]*\t")


def fits(source: Source) -> bool:
    return _START.match(source.head) is not None


def read(source: Source) -> Iterator[Document]:
    return place_spans(source, _records(source))


def _records(source: Source) -> Iterator[Annotated]:
    id, first, passages, spans = None, 0, list[str](), list[Span]()
    for number, line in enumerate(source.lines(), 1):
        if passage := _PASSAGE.match(line):
            if passage[1] != id or passage[2] == "t":
                if passages:
                    yield Annotated(source.document("\n".join(passages), first, id), spans)
                id, first, passages, spans = passage[1], number, [], []
            passages.append(passage[3])
        elif (span := _SPAN.match(line)) and span[1] == id:
            spans.append(Span(int(span[2]), int(span[3]), plain_label(span[5]), number, span[4]))
        elif line.strip() and not _RELATION.match(line):
            shape = "the id of the text above, a start, an end, the name and its label, parted by tabs"
            raise source.error(number, f"{quoted(line)} is not PubTator. A span has {shape}.")
    if passages:
        yield Annotated(source.document("\n".join(passages), first, id), spans)
