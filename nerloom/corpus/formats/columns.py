"""A token a line, in columns parted by tabs or spaces. Each distinct line is parsed once."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from nerloom.base.arrays import Ints
from nerloom.corpus.document import Document
from nerloom.corpus.files import first_lines
from nerloom.corpus.formats import label_studio_conll
from nerloom.corpus.layout import commonest_width, is_tags, layout_from_header, layout_from_values
from nerloom.corpus.limits import MAX_COLUMNS
from nerloom.corpus.source import Source, quoted
from nerloom.corpus.tags import factorise, is_tag, whole_tag
from nerloom.corpus.token_rows import TokenRows, token_documents

DOCUMENT_MARK = "-DOCSTART-"
NEW_DOCUMENT = re.compile(r"#\s*newdoc\b(?:\s+id\s*=\s*(.*\S))?")
_MARK = re.compile(rf"\s*(\S+\s+)?{DOCUMENT_MARK}(\s|$)", re.IGNORECASE)
_GAP = re.compile(r"[ \t]+")
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_TOKEN, _BLANK, _DOCUMENT, _COMMENT, _HASHTAG, _RAGGED = range(6)
_OPENINGS = ("B-", "I-", "S-", "U-", "B_", "I_")
_SUFFIXES = (".conll", ".iob", ".iob2", ".bio", ".bioes", ".bmes")
_SAMPLE_ROWS = 5_000
_BATCH_LINES = 100_000


def read(source: Source) -> Iterator[Document]:
    return label_studio_conll.mended(source, _read(source)) if source.annotated else _read(source)


def _read(source: Source) -> Iterator[Document]:
    parser = None
    for first_line, lines in [(1, list(source.lines()))] if source.annotated else _batches(source):
        distinct, order = factorise(lines)
        parser = parser or _Parser(source, distinct)
        yield from token_documents(source, _token_rows(source, parser, distinct, order, first_line))


def _batches(source: Source) -> Iterator[tuple[int, list[str]]]:
    """Whole documents, and the number of their first line. Neighbours share the line that parts them."""
    lines: list[str] = []
    first_line, marked = 1, False
    for block in source.line_blocks():
        marked = marked or any(map(_is_mark, set(block)))
        cuts = (
            at
            for at in reversed(range(len(block)))
            if _is_mark(block[at]) or not (marked or block[at].strip())
        )
        if len(lines) >= _BATCH_LINES and (cut := next(cuts, None)) is not None:
            yield first_line, lines + block[: cut + 1]
            first_line, lines = first_line + len(lines) + cut, block[cut:]
        else:
            lines += block
    yield first_line, lines


def _is_mark(line: str) -> bool:
    return _MARK.match(line) is not None if "-" in line and line[0] != "#" else bool(NEW_DOCUMENT.match(line))


def _token_rows(
    source: Source, parser: _Parser, distinct: list[str], order: Ints, first_line: int
) -> TokenRows:
    parsed = [parser.parse(line) for line in distinct]
    kinds = np.array([kind for kind, _ in parsed], np.int8)[order]
    ragged = kinds == _RAGGED
    # Before a sentence "#word" is a comment, but within one it is a token that lacks its tag.
    ragged[1:] |= (kinds[1:] == _HASHTAG) & (kinds[:-1] == _TOKEN)
    if ragged.any():
        at = int(ragged.argmax())
        raise source.error(first_line + at, parser.complaint(parsed[order[at]][1]))
    is_token = kinds == _TOKEN
    tokens_before = np.cumsum(is_token)

    def column(number: int) -> list[str]:
        cells = np.array([row[number] if kind == _TOKEN else "" for kind, row in parsed], object)
        return cells[order[is_token]].tolist()

    layout, marks = parser.layout, np.flatnonzero(kinds == _DOCUMENT)
    tags = [] if layout.tag is None else column(layout.tag)
    return TokenRows(
        forms=column(layout.token),
        tags=tags if layout.label is None else list(map(whole_tag, tags, column(layout.label), strict=True)),
        lines=(np.flatnonzero(is_token) + first_line).tolist(),
        columns={name: column(number) for name, number in layout.extras.items()},
        sentence_breaks=np.unique(tokens_before[kinds == _BLANK]).tolist(),
        document_breaks=tokens_before[marks].tolist(),
        ids={int(tokens_before[at]): id for at in marks for id in parsed[order[at]][1]},
    )


def fits(source: Source) -> bool:
    return source.annotated or source.suffix in _SUFFIXES or looks_like_columns(first_lines(source.head))


def looks_like_columns(lines: Sequence[str]) -> bool:
    """Whether lines of unknown kind are beyond doubt tagged tokens. "Take the U-Bahn" is not."""
    if any(line.startswith(DOCUMENT_MARK) for line in lines):
        return True
    body = _body(lines)
    split = _splitter(body)
    rows = commonest_width([split(line) for line in body])
    if len(rows) < max(2, 0.8 * len(body)) or len(rows[0]) < 2:
        return False
    columns = [Counter(column) for column in zip(*rows, strict=True)]
    if any(
        is_tags(values) and values["O"] and any(tag[:2] in _OPENINGS for tag in values) for values in columns
    ):
        return True
    # Without a single B- or I- to go by, only the plainest layouts will do.
    candidates = columns if split is split_at_tabs else columns[1:] if len(columns) == 2 else []
    return any(values["O"] >= max(2, len(rows) / 3) for values in candidates)


class _Parser:
    """Learns the separator, width and layout from the distinct lines, then sorts out each."""

    def __init__(self, source: Source, lines: Sequence[str]) -> None:
        body = _body(lines) or [line for line in lines if any(map(is_tag, _split_at_spaces(line)[1:]))]
        sample = body[:: len(body) // _SAMPLE_ROWS + 1]
        self.split = _splitter(sample)
        declared = layout_from_header(source, self.split(body[0])) if body else None
        self.header = body[0] if declared and declared.tag is not None else None
        rows = commonest_width([self.split(line) for line in sample if line != self.header])
        rows = rows or [["word", "O"]]  # A file without tokens still needs a layout.
        self.width = len(rows[0])
        self.layout = layout_from_values(source, rows)
        self.tags = set() if self.layout.tag is None else {row[self.layout.tag] for row in rows}

    def parse(self, line: str) -> tuple[int, list[str]]:
        """A line's kind, with its cells, or for a document mark the id if it has one."""
        if not line.strip():
            return _BLANK, []
        if _is_mark(line):
            mark = NEW_DOCUMENT.match(line)
            return _DOCUMENT, [mark[1]] if mark and mark[1] else []
        cells = self.split(line)
        if line[0] == "#" and not (self._fits(cells) and (self.layout.token == 0 or cells[0] != "#")):
            return _HASHTAG if line[1:2].isalnum() else _COMMENT, cells
        if line == self.header:
            return _COMMENT, cells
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


def _splitter(lines: Sequence[str]) -> Callable[[str], list[str]]:
    tabbed = sum("\t" in line.strip(" \t") for line in lines)
    return split_at_tabs if 2 * tabbed >= len(lines) else _split_at_spaces


def split_at_tabs(line: str) -> list[str]:
    """A quotation mark is a token like any other, except where a spreadsheet has plainly done the quoting."""
    cells = [cell.strip(" ") for cell in line.rstrip(" \t").split("\t", MAX_COLUMNS)]
    if '"' in line and ('""""' in cells or all(map(_QUOTED.fullmatch, cells))):
        return [cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in cells]
    return cells


def _split_at_spaces(line: str) -> list[str]:
    """Only ASCII spaces part columns: a no-break or ideographic space is a token, or part of one."""
    token, gap, tag = line.partition(label_studio_conll.GAP)
    if gap and not tag.startswith(("-X-", "_")):
        return [token, "-X-", "_", tag.strip()]
    cells = _GAP.split(line.strip(" \t"), MAX_COLUMNS)
    return [" ", *cells] if line.startswith((" ", "\t")) and len(cells) == 1 else cells
