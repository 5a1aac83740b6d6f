"""The cells of CSV and Excel files, as a stream of text."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any

from nerloom.base.errors import InputError
from nerloom.corpus.files import byte_blocks, split_lines
from nerloom.corpus.limits import MAX_COLUMNS, MAX_WORKBOOK_BYTES
from nerloom.corpus.options import EXCEL_SUFFIXES, MAX_RECORD_CHARACTERS
from nerloom.corpus.source import Source
from nerloom.corpus.workbook_cells import UnreadableWorkbook, workbook_rows

FORMULA, FORMULA_GUARD = r"^\s*[-=+@＝＋－＠]|^[\t\r]", "'"
"""How a cell starts that a spreadsheet would run, and what we write before it."""
NUMBER = r"^[-+]?[0-9]+([.,][0-9]+)?([eE][-+]?[0-9]+)?$"
FENCE = ["```"]
"""Left below a table that was copied from Markdown."""
HEADER_ROWS = 20
"""How far down a header may stand, below titles and notes."""
_SEPARATORS = ("\t", ";", ",", "|")
_COMMA_IN_TEXT = re.compile(r", (?![A-Z_-]+$|[BI]-)")
_NO_SEPARATOR = "\0"
_DECLARED = re.compile(r'"?sep=([\t;,|:])"?[\r\n]', re.IGNORECASE)
_LONE_QUOTE = re.compile(r'(?<![^\t\r\n])"[\t\r\n]')


class Padded(str):
    """A cell that had white space around it. Offsets count from the start of the `whole`."""

    whole: str


class Cells(list[str]):
    """A row's cells, which are trimmed and have no empty ones at the end."""

    values: Sequence[Any] = ()
    """All of them as the file has them, with a workbook's types."""


Row = tuple[int, Cells]
"""With its line."""


def is_workbook(source: Source) -> bool:
    return source.suffix in EXCEL_SUFFIXES or source.options.format == "excel"


def read_sheets(source: Source, is_header: Callable[[list[str]], object]) -> dict[str, Iterator[Row]]:
    """A workbook's visible sheets by title, or a CSV file as one without a title."""
    if is_workbook(source):
        return _workbook(source)
    separator = header_separator(source.head, is_header) or _steadiest_separator(source.head)
    return {"": islice(_csv_rows(source, separator), bool(_DECLARED.match(source.head)), None)}


def peek(rows: Iterator[Row], count: int) -> tuple[list[Row], Iterator[Row]]:
    """The first rows, and all the rows."""
    first = list(islice(rows, count))
    return first, chain(first, rows)


def cell(cells: list[str], column: int | None) -> str:
    return cells[column] if column is not None and column < len(cells) else ""


def header_separator(head: str, is_header: Callable[[list[str]], object]) -> str | None:
    """The separator that a text declares, or under which one of its first rows is a header."""
    if declared := _DECLARED.match(head):
        return declared[1]
    for line in split_lines(head[:20_000])[:HEADER_ROWS]:
        for separator in _SEPARATORS:
            if separator in line and is_header(_trimmed(next(csv.reader([line], delimiter=separator)))):
                return separator
    return None


def _steadiest_separator(head: str) -> str:
    """The one that parts most rows. The comma of "Acme, Inc." is text, but not that of "Acme, ORG"."""
    lines = [_COMMA_IN_TEXT.sub(" ", line) for line in split_lines(head[:20_000]) if line.strip()][:200]
    for separator in _SEPARATORS:
        if 2 * sum(len(next(csv.reader([line], delimiter=separator))) > 1 for line in lines) > len(lines):
            return separator
    return _NO_SEPARATOR


def _csv_rows(source: Source, separator: str) -> Iterator[Row]:
    line, size = 1, 0  # Of the row that is being read.

    def lines() -> Iterator[str]:
        nonlocal size
        # Spreadsheets quote tab-separated cells, but scripts do not: a lone quotation mark gives them away.
        unquoted = False
        for text in _whole_lines(source, lambda: line):
            unquoted = unquoted or (separator == "\t" and _LONE_QUOTE.search(text) is not None)
            for each in io.StringIO(text, newline=""):
                if (size := size + len(each)) > MAX_RECORD_CHARACTERS:
                    raise source.too_long(line)
                yield _quoted_cells(each) if unquoted and '"' in each else each

    csv.field_size_limit(MAX_RECORD_CHARACTERS)
    spaced = re.search(f'(?:^|{re.escape(separator)}) +"(?:[^"]|""")', source.head[:100_000], re.MULTILINE)
    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=bool(spaced), strict=True)
    try:
        for cells in reader:
            if len(cells) > MAX_COLUMNS:
                raise source.error(line, f"more than {MAX_COLUMNS:,} columns. Are the line ends missing?")
            yield line, _trimmed(cells)
            line, size = reader.line_num + 1, 0
    except csv.Error as error:
        remedy = 'Put a cell that holds a quotation mark in quotes and double the mark, as in """".'
        raise source.error(line, f"not valid CSV ({error}). {remedy}") from None


def _whole_lines(source: Source, line: Callable[[], int]) -> Iterator[str]:
    """Blocks of lines with their ends, which within a cell are part of its text."""
    rest = ""
    for block in source.blocks():
        text = rest + block
        cut = text.rfind("\n") + 1 or text.rstrip("\r").rfind("\r") + 1
        yield text[:cut].replace("\r\r\n", "\n")
        if len(rest := text[cut:]) > MAX_RECORD_CHARACTERS:
            raise source.too_long(line())
    yield rest.removesuffix("\x1a")


def _quoted_cells(line: str) -> str:
    return '"' + line.rstrip("\r\n").replace('"', '""').replace("\t", '"\t"') + '"\n'


def _trimmed(whole: list[str]) -> Cells:
    cells = Cells(map(str.strip, whole))
    if cells != whole:
        cells = Cells(each if len(each.strip()) == len(each) else _padded(each) for each in whole)
    while cells and not cells[-1]:
        cells.pop()
    cells.values = whole
    return cells


def _typed(values: list[Any]) -> Cells:
    cells = _trimmed(["" if value is None else str(value) for value in values])
    cells.values = values
    return cells


def _padded(whole: str) -> Padded:
    padded = Padded(whole.strip())
    padded.whole = whole
    return padded


def _workbook(source: Source) -> dict[str, Iterator[Row]]:
    rows = workbook_rows(b"".join(byte_blocks(source.path)), MAX_WORKBOOK_BYTES)
    try:
        return {
            title: _with_blank_rows([(number, _typed(cells)) for _, number, cells in sheet])
            for title, sheet in groupby(rows, itemgetter(0))
        }
    except UnreadableWorkbook as error:
        if error.args:
            remedy = "Save it again as .xlsx, without a password."
            raise InputError(f"{source.file}: not a workbook that can be read ({error}). {remedy}") from error
        raise InputError(
            f"{source.file}: the workbook needs over {MAX_WORKBOOK_BYTES >> 30} GB of memory. "
            "Delete any cell far from the table (Ctrl+End finds it), or save the sheet as CSV."
        ) from error


def _with_blank_rows(rows: Iterable[Row]) -> Iterator[Row]:
    last = 0
    for number, cells in rows:
        yield from ((blank, _typed([None, None])) for blank in range(last + 1, number))
        yield number, cells
        last = number
