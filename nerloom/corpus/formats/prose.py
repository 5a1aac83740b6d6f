"""Plain text, Markdown and HTML, as a document for each line, paragraph or file."""

import io
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain, groupby, pairwise

from nerloom.corpus.document import Document, Original
from nerloom.corpus.files import STANDARD_INPUT, first_lines
from nerloom.corpus.markup import PARAGRAPH_BREAK, Piece, html_prose, markdown_prose
from nerloom.corpus.options import MAX_RECORD_CHARACTERS
from nerloom.corpus.source import Source
from nerloom.corpus.wrapping import is_wrapped_prose

MARKDOWN_SUFFIXES, HTML_SUFFIXES = (".md", ".markdown"), (".html", ".htm", ".xhtml")
LONGEST_WRAPPED_DOCUMENT = 5_000_000
"""Memory grows with a document, and a longer file is many texts run together."""
_PAGE = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(!doctype\s+html|html)\b", re.IGNORECASE)
_OVERRIDE = "`--documents` (line, paragraph or file) chooses otherwise."


def is_markdown(source: Source) -> bool:
    return not source.annotated and source.suffix in MARKDOWN_SUFFIXES


def is_html(source: Source) -> bool:
    return not source.annotated and (source.suffix in HTML_SUFFIXES or _PAGE.match(source.head) is not None)


def read_markdown(source: Source) -> Iterator[Document]:
    return _read_markup(source, markdown_prose)


def read_html(source: Source) -> Iterator[Document]:
    return _read_markup(source, html_prose)


def read_plain(source: Source) -> Iterator[Document]:
    unit, blocks = source.options.documents, source.blocks()
    # What has come through a pipe so far depends on timing, so it must decide nothing.
    may_guess = not (unit or source.options.format or source.path == STANDARD_INPUT)
    if may_guess and is_wrapped_prose(first_lines(source.head)):
        start = _start_of(blocks, LONGEST_WRAPPED_DOCUMENT)
        unit = "file" if len(start) <= LONGEST_WRAPPED_DOCUMENT else "paragraph"
        source.tell(f"wrapped prose is read as one document for each {unit}. {_OVERRIDE}")
        blocks = chain([start], blocks)
    if unit == "file":
        return iter([source.document(_whole(source, blocks), 1, source.name)])
    if unit == "paragraph":
        return _paragraphs(source, blocks)
    return (source.document(line, number) for number, line in enumerate(source.lines(), 1))


def _start_of(blocks: Iterator[str], size: int) -> str:
    """More than `size` characters, or all that there are."""
    text = ""
    for block in blocks:
        if len(text := text + block) > size:
            break
    return text


def _whole(source: Source, blocks: Iterator[str]) -> str:
    if len(text := _start_of(blocks, MAX_RECORD_CHARACTERS)) > MAX_RECORD_CHARACTERS:
        raise source.too_long(1)
    return text


def _lines_with_ends(source: Source, blocks: Iterable[str]) -> Iterator[str]:
    rest, count = "", 0
    for block in blocks:
        *lines, rest = io.StringIO(rest + block, newline="").readlines() or [""]
        yield from lines
        count += len(lines)
        if len(rest) > MAX_RECORD_CHARACTERS:
            raise source.too_long(count + 1)
    yield rest


def _paragraphs(source: Source, blocks: Iterable[str]) -> Iterator[Document]:
    number, offset = 1, 0
    for is_filled, run in groupby(_lines_with_ends(source, blocks), lambda line: bool(line.strip())):
        lines, size = [], 0
        for line in run:
            lines.append(line)
            if (size := size + len(line)) > MAX_RECORD_CHARACTERS:
                raise source.too_long(number)
        if is_filled:
            document = source.document("".join(lines).rstrip("\r\n"), number)
            document.meta = {"offset": offset}
            yield document
        number, offset = number + len(lines), offset + size


def _read_markup(source: Source, parse: Callable[[str], list[Piece]]) -> Iterator[Document]:
    markup, unit = _whole(source, source.blocks()), source.options.documents
    pieces = parse(markup)
    if unit is None:
        source.tell(f"Markdown and HTML are read as one document for each file, without markup. {_OVERRIDE}")
    if unit in (None, "file"):
        yield _document(source, markup, pieces, 0, 1, source.name)
        return
    lines = list(_lines_with_ends(source, [markup]))
    line_starts = [0, *accumulate(map(len, lines))]
    if unit == "line":
        starts = [piece.start for piece in pieces]
        bounds = pairwise(bisect_left(starts, start) for start in line_starts)
        for at, (line, (first, end)) in enumerate(zip(lines, bounds, strict=True)):
            yield _document(source, line.rstrip("\r\n"), pieces[first:end], line_starts[at], at + 1)
        return
    firsts = [at for at, piece in enumerate(pieces) if not at or piece.gap == PARAGRAPH_BREAK]
    previous = 0
    for first, end in pairwise([*firsts, len(pieces)]):
        start = pieces[first].start
        number = bisect_left(line_starts, start + 1)
        id = f"{source.name}:{number}:{start - line_starts[number - 1] + 1}" if number == previous else None
        document = _document(
            source, markup[start : pieces[end - 1].end], pieces[first:end], start, number, id
        )
        document.meta, previous = {"offset": start}, number
        yield document


def _document(
    source: Source, markup: str, pieces: list[Piece], origin: int, line: int, id: str | None = None
) -> Document:
    """The prose of `markup`, which starts at `origin` in its file."""
    parts, places, size = list[str](), [], 0
    for gap, text, start, end in pieces:
        gap = gap if size else ""
        parts += gap, text
        size += len(gap) + len(text)
        places.append((size - len(text), size, start - origin, end - origin))
    document = source.document("".join(parts), line, id)
    document.original = Original(markup, places)
    return document
