"""The cells of CSV and Excel files, as text."""

import csv
import io
import re
from collections.abc import Callable, Iterator

from nerloom.base.errors import InputError
from nerloom.corpus.files import byte_blocks, split_lines
from nerloom.corpus.options import MAX_RECORD_CHARACTERS
from nerloom.corpus.source import Source

Sheet = list[tuple[int, list[str]]]
"""Each row's line and its cells, which are trimmed and have no empty ones at the end."""

EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
HEADER_ROWS = 20
"""How far down a header may stand, below titles and notes."""
_SEPARATORS = ("\t", ";", ",", "|")
_COMMA_IN_TEXT = re.compile(r", (?![A-Z_-]+$|[BI]-)")
_NO_SEPARATOR = "\0"
_DECLARED = re.compile(r'"?sep=([\t;,|:])"?[\r\n]', re.IGNORECASE)


def read_sheets(source: Source, is_header: Callable[[list[str]], object]) -> dict[str, Sheet]:
    """A workbook's visible sheets by title, or a CSV file as one without a title."""
    if source.suffix in EXCEL_SUFFIXES or source.options.format == "excel":
        return _workbook(source)
    separator = header_separator(source.head, is_header) or _steadiest_separator(source.head)
    return {"": _csv_rows(source, source.text(), separator)}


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


def _csv_rows(source: Source, text: str, separator: str) -> Sheet:
    csv.field_size_limit(MAX_RECORD_CHARACTERS)
    # Spreadsheets quote tab-separated cells, but scripts do not: a lone quotation mark gives them away.
    unquoted = separator == "\t" and re.search(r'(?<![^\t\r\n])"[\t\r\n]', text)
    reader = csv.reader(
        io.StringIO(text.replace("\r\r\n", "\n").removesuffix("\x1a"), newline=""),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append((line, _trimmed(cells)))
            line = reader.line_num + 1
    except csv.Error as error:
        remedy = 'Put a cell that holds a quotation mark in quotes and double the mark, as in """".'
        raise source.error(line, f"not valid CSV ({error}). {remedy}") from None
    return rows[1:] if _DECLARED.match(text) else rows


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _workbook(source: Source) -> dict[str, Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(b"".join(byte_blocks(source.path))))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in names
        }
    except CalamineError as error:
        remedy = "Save it again as .xlsx, without a password."
        raise InputError(f"{source.file}: not a workbook that can be read ({error}). {remedy}") from error
    return {name: list(_numbered(sheet)) for name, sheet in sheets.items() if sheet}


def _numbered(rows: list[list]) -> Iterator[tuple[int, list[str]]]:
    for number, row in enumerate(rows, 1):
        # Excel holds every number as a float.
        yield number, _trimmed([str(c).removesuffix(".0") if isinstance(c, float) else str(c) for c in row])
