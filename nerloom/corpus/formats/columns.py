"""A token a line, in columns parted by tabs or spaces. Each distinct line is parsed once."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from nerloom.corpus.document import Document
from nerloom.corpus.layout import Layout, is_tags, layout_from_values
from nerloom.corpus.source import Source, quoted
from nerloom.corpus.tags import factorise, is_tag
from nerloom.corpus.token_rows import TokenRows, token_documents

DOCUMENT_MARK = "-DOCSTART-"
NEW_DOCUMENT = re.compile(r"#\s*newdoc\b(?:\s+id\s*=\s*(.*\S))?")
_MARK = re.compile(rf"\s*(\S+\s+)?{DOCUMENT_MARK}(\s|$)", re.IGNORECASE)
_GAP = re.compile(r"[ \t]+")
_LABEL_STUDIO_GAP = " -X- _ "
_TOKEN, _BLANK, _DOCUMENT, _COMMENT, _RAGGED = range(5)
_SAMPLE_ROWS = 5_000


def read(source: Source) -> Iterator[Document]:
    distinct, order = factorise(list(source.lines()))
    parser = _Parser(source, distinct)
    parsed = [parser.parse(line) for line in distinct]
    kinds = np.array([kind for kind, _ in parsed], np.int8)[order]
    if (kinds == _RAGGED).any():
        at = int(np.argmax(kinds == _RAGGED))
        raise source.error(at + 1, parser.complaint(parsed[order[at]][1]))
    is_token = kinds == _TOKEN
    tokens_before = np.cumsum(is_token)

    def column(number: int) -> list[str]:
        cells = np.array([row[number] if kind == _TOKEN else "" for kind, row in parsed], object)
        return cells[order[is_token]].tolist()

    layout, marks = parser.layout, np.flatnonzero(kinds == _DOCUMENT)
    rows = TokenRows(
        forms=column(layout.token),
        tags=[] if layout.tag is None else column(layout.tag),
        lines=(np.flatnonzero(is_token) + 1).astype(np.int32),
        columns={name: column(number) for name, number in layout.extras.items()},
        sentence_breaks=tokens_before[kinds == _BLANK].tolist(),
        document_breaks=tokens_before[marks].tolist(),
        ids={int(tokens_before[at]): id for at in marks for id in parsed[order[at]][1]},
    )
    return token_documents(source, rows)


def looks_like_columns(lines: Sequence[str]) -> bool:
    """Whether lines of unknown kind are beyond doubt tagged tokens. "Take the U-Bahn" is not."""
    if any(line.startswith(DOCUMENT_MARK) for line in lines):
        return True
    body = _body(lines)
    split = _splitter(body)
    rows = commonest_width([split(line) for line in body])
    if len(rows) < max(2, 0.8 * len(body)) or len(rows[0]) < 2:
        return False
    for values in map(Counter, zip(*rows, strict=True)):
        begins = any(value[:2] in ("B-", "I-", "B_", "I_") for value in values)
        if is_tags(values) and values["O"] and (begins or len(rows[0]) == 2 or split is _split_at_tabs):
            return True
        if len(rows[0]) == 2 and values["O"] >= max(3, len(rows) / 3):
            return True
    return False


class _Parser:
    """Learns the separator, width and layout from the distinct lines, then sorts out each."""

    def __init__(self, source: Source, lines: Sequence[str]) -> None:
        body = _body(lines) or [line for line in lines if any(map(is_tag, _split_at_spaces(line)[1:]))]
        sample = body[:: len(body) // _SAMPLE_ROWS + 1]
        self.split = _splitter(sample)
        rows = commonest_width([self.split(line) for line in sample]) or [["word", "O"]]
        self.width = len(rows[0])
        self.layout: Layout = layout_from_values(source, rows)
        self.tags = set() if self.layout.tag is None else {row[self.layout.tag] for row in rows}

    def parse(self, line: str) -> tuple[int, list[str]]:
        """A line's kind, with its cells, or for a document mark the id if it has one."""
        if not line.strip():
            return _BLANK, []
        if "-" in line and _MARK.match(line):
            return _DOCUMENT, []
        cells = self.split(line)
        if line[0] == "#" and not (self.layout.token == 0 and self._fits(cells)):
            if mark := NEW_DOCUMENT.match(line):
                return _DOCUMENT, [mark[1]] if mark[1] else []
            return _COMMENT, []
        if len(cells) == self.width:
            return _TOKEN, cells
        # A row that was typed in by hand may have spaces for a tab.
        return (_TOKEN, spaced) if self._fits(spaced := _split_at_spaces(line)) else (_RAGGED, cells)

    def _fits(self, cells: list[str]) -> bool:
        if len(cells) != self.width or self.layout.tag is None:
            return len(cells) == self.width and " " not in cells[0]
        return cells[self.layout.tag] in self.tags or is_tag(cells[self.layout.tag])

    def complaint(self, cells: list[str]) -> str:
        row, others = quoted(" ".join(cells)), f"the other rows have {self.width} columns"
        if len(cells) < self.width and not any(map(is_tag, cells)):
            return f"{row} has no tag, but {others}. Add one (O if it is not a name)."
        return f"{row} has {len(cells)}, but {others}. Mend it; if tokens hold spaces, part columns by tabs."


def _body(lines: Sequence[str]) -> list[str]:
    """The lines that can only be tokens."""
    return [line for line in lines if line.strip() and line[0] != "#" and DOCUMENT_MARK not in line]


def commonest_width(rows: list[list[str]]) -> list[list[str]]:
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda width: (widths[width], width > 1), default=0)
    return [row for row in rows if len(row) == width]


def _splitter(lines: Sequence[str]) -> Callable[[str], list[str]]:
    tabbed = sum("\t" in line.strip(" \t") for line in lines)
    return _split_at_tabs if 2 * tabbed >= len(lines) else _split_at_spaces


def _split_at_tabs(line: str) -> list[str]:
    return [cell.strip(" ") for cell in line.rstrip(" \t").split("\t")]


def _split_at_spaces(line: str) -> list[str]:
    """Only ASCII spaces part columns: a no-break or ideographic space is a token, or part of one."""
    token, gap, tag = line.partition(_LABEL_STUDIO_GAP)
    if gap and not tag.startswith(("-X-", "_")):
        return [token, "-X-", "_", tag.strip()]
    cells = _GAP.split(line.strip(" \t"))
    return [" ", *cells] if line[0] in " \t" and len(cells) == 1 else cells
