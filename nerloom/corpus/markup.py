"""The prose of HTML and Markdown, in pieces that know where they stand in the file."""

import html
import re
from collections.abc import Callable
from html.parser import HTMLParser
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

NO_GAP, SPACE, LINE_BREAK, PARAGRAPH_BREAK = _GAPS = "", " ", "\n", "\n\n"

_WORDS = re.compile(r"(?P<words>[^ \t\r\n\f]++(?: [^ \t\r\n\f]++)*+)|[ \t\r\n\f]++")
_REFERENCE = re.compile(r"(&#?\w++;?)", re.ASCII)
_HIDDEN_ELEMENTS = frozenset(("script", "style", "code", "iframe", "noembed", "noframes"))
_BLOCK_NAMES = (
    "address article aside blockquote body button caption center dd details dialog div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr legend li main menu nav ol option p "
    "pre section select summary table td text textarea th title tr ul"
)
_BLOCK_ELEMENTS = frozenset(_BLOCK_NAMES.split())
_INLINE_MARKDOWN = frozenset(("Emphasis", "Strong", "Strikethrough", "Link"))


class Piece(NamedTuple):
    """Words of one line of the file, or the character that a reference such as &uuml; stands for."""

    gap: str
    """What a reader sees between it and the piece before."""
    text: str
    start: int
    end: int


class _Prose:
    def __init__(self) -> None:
        self.pieces: list[Piece] = []
        self.hidden_by: str | None = None
        self.keeps_lines = False
        self._gap = NO_GAP

    def part(self, gap: str) -> None:
        """The widest gap wins. A block ends whatever was left open within it."""
        self._gap = max(self._gap, gap, key=_GAPS.index)
        if gap == PARAGRAPH_BREAK:
            self.hidden_by = None

    def add(self, text: str, start: int, written: str) -> None:
        """`written` is how the file spells `text`."""
        if self.hidden_by:
            return
        for run in _WORDS.finditer(text):
            if run["words"]:
                first, end = run.span() if text == written else (0, len(written))
                self.pieces.append(Piece(self._gap, run[0], start + first, start + end))
                self._gap = NO_GAP
            else:
                self.part(_GAPS[1 + min(run[0].count("\n"), 2)] if self.keeps_lines else SPACE)


class _HtmlReader(HTMLParser):
    """Adds the prose of some HTML, which starts at `origin` in its file."""

    def __init__(self, prose: _Prose, markup: str, origin: int = 0) -> None:
        super().__init__()
        self._prose, self._markup, self._origin = prose, markup, origin
        self._line_starts = [0, *accumulate(len(line) + 1 for line in markup.split("\n"))]
        self._text_start: int | None = None
        self.feed(markup)
        self.close()
        self._end_text(len(markup))

    def handle_data(self, data: str) -> None:
        """`data` has lost its references' places, so the text is taken from the markup when it ends."""
        if self._text_start is None:
            self._text_start = self._position()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._part(tag)
        self._prose.keeps_lines |= tag == "pre"
        if tag in _HIDDEN_ELEMENTS:
            self._prose.hidden_by = tag

    def handle_endtag(self, tag: str) -> None:
        self._part(tag)
        self._prose.keeps_lines &= tag != "pre"
        if tag == self._prose.hidden_by:
            self._prose.hidden_by = None

    def handle_comment(self, data: str) -> None:
        self._end_text(self._position())

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]

    def _position(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column

    def _part(self, tag: str) -> None:
        self._end_text(self._position())
        if tag in _BLOCK_ELEMENTS:
            self._prose.part(PARAGRAPH_BREAK)
        elif tag in ("br", "img", "code"):
            self._prose.part(LINE_BREAK if tag == "br" else SPACE)

    def _end_text(self, end: int) -> None:
        if (start := self._text_start) is not None:
            text = self._markup[start:end]
            if end == len(self._markup):  # A file that is cut off within a tag has no event for it.
                text = re.split(r"<[a-zA-Z/!?]", text)[0]
            for written in _REFERENCE.split(text):
                self._prose.add(html.unescape(written), self._origin + start, written)
                start += len(written)
        self._text_start = None


def html_prose(markup: str) -> list[Piece]:
    _HtmlReader(prose := _Prose(), markup)
    return prose.pieces


def markdown_prose(markup: str) -> list[Piece]:
    """Without code, front matter, and the descriptions of images."""
    from pyromark import Options, events_with_range

    dialect = Options.ENABLE_GFM | Options.ENABLE_TABLES | Options.ENABLE_FOOTNOTES | Options.ENABLE_TASKLISTS
    dialect |= Options.ENABLE_STRIKETHROUGH | Options.ENABLE_HEADING_ATTRIBUTES
    dialect |= Options.ENABLE_YAML_STYLE_METADATA_BLOCKS | Options.ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS
    markup = re.sub(r"\r(?!\n)", "\n", markup)  # The parser misses a lone carriage return.
    prose, offset_of, skipped_to = _Prose(), _offsets_of_bytes(markup), 0
    for event, place in events_with_range(markup, options=dialect):
        start, end = offset_of(place["start"]), offset_of(place["end"])
        if start < skipped_to:
            continue
        kind, content = _named(event)
        element = _named(content)[0] if kind in ("Start", "End") else None
        if kind == "Text":
            prose.add(content, start, markup[start:end])
        elif element not in _INLINE_MARKDOWN and kind != "InlineHtml":
            is_block = element not in (None, "Image")
            prose.part(PARAGRAPH_BREAK if is_block else LINE_BREAK if kind == "HardBreak" else SPACE)
        if kind == "InlineHtml" or element == "HtmlBlock":
            _HtmlReader(prose, markup[start:end], start)
        if element in ("CodeBlock", "HtmlBlock", "Image") or (element == "MetadataBlock" and not start):
            skipped_to = end
    return prose.pieces


def _named(event: Any) -> tuple[str, Any]:
    """The parser gives a name alone, or a dictionary from a name to the details."""
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


def _offsets_of_bytes(text: str) -> Callable[[int], int]:
    """From an offset in the text's UTF-8 to that in code points."""
    continuations = np.flatnonzero(np.frombuffer(text.encode(), np.uint8) & 0xC0 == 0x80)
    return lambda byte: byte - int(continuations.searchsorted(byte))
