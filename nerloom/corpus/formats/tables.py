"""CSV and Excel: a token a row, or a text a row."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from nerloom.corpus.document import Document
from nerloom.corpus.formats.columns import DOCUMENT_MARK
from nerloom.corpus.formats.record_spans import TEXT_KEYS
from nerloom.corpus.formats.records import record_documents
from nerloom.corpus.layout import Layout, commonest_width, heading, layout_from_header, layout_from_values
from nerloom.corpus.sheets import HEADER_ROWS, Sheet, header_separator, read_sheets
from nerloom.corpus.source import Source
from nerloom.corpus.tags import is_integer, is_tag
from nerloom.corpus.token_rows import TokenRows, token_documents

_TAG_CELL = re.compile(r'[\t,;|] ?"?(O|[BI]-[^\s,;|"]+)"?([\t,;|]|\r?$)|^"?O"?[\t,;|]', re.MULTILINE)


def looks_like_table(source: Source) -> bool:
    """Whether a file that is not named as a table has a header, and tags to show that it is no prose."""
    if source.suffix == ".tsv":
        misnamed = "\t" not in source.head and _TAG_CELL.search(source.head) is not None
        return misnamed or header_separator(source.head, lambda row: _is_header(source, row)) is not None
    has_header = header_separator(source.head, lambda row: layout_from_header(source, row))
    return has_header is not None and _TAG_CELL.search(source.head) is not None


def read(source: Source) -> Iterator[Document]:
    sheets = read_sheets(source, lambda row: _is_header(source, row))
    headers = {name: _header_row(source, sheet) for name, sheet in sheets.items()}
    for name, sheet in sheets.items():
        source.enter_sheet(name if len(sheets) > 1 else None)
        if (at := headers[name]) is not None:
            yield from _read_below(source, sheet[at][1], sheet[at + 1 :])
        elif any(row is not None for row in headers.values()):
            source.repair(1, "a sheet without a header was skipped")
        else:
            yield from _read_without_header(source, sheet)


def _is_header(source: Source, row: list[str]) -> bool:
    if layout_from_header(source, row):
        return True
    keys = [heading(source.options.token_column)] if source.options.token_column else TEXT_KEYS
    return any(heading(cell) in keys for cell in row) and not any(map(is_tag, row))


def _header_row(source: Source, sheet: Sheet) -> int | None:
    """The widest of the first rows that name columns: a title may look like a heading too."""
    found = [at for at, (_, cells) in enumerate(sheet[:HEADER_ROWS]) if _is_header(source, cells)]
    return max(found, key=lambda at: len(sheet[at][1]), default=None)


def _read_below(source: Source, header: list[str], body: Sheet) -> Iterator[Document]:
    body = [(line, cells) for line, cells in body if cells != header]
    layout = layout_from_header(source, header)
    if layout and not _holds_texts(layout, body):
        return token_documents(source, _token_rows(source, body, layout))
    if layout is None and source.annotated and any("O" in cells for _, cells in body[:200]):
        return _read_without_header(source, body, had_header=True)
    records = ((line, _record(header, cells)) for line, cells in body if cells)
    return record_documents(source, records)


def _holds_texts(layout: Layout, body: Sheet) -> bool:
    """Whether rows have a whole text or list, with spans or a class, where a token and its tag would be."""
    rows = [cells for _, cells in body[:200] if cells]
    several = [" " in _cell(row, layout.token) or _cell(row, layout.tag).startswith("[") for row in rows]
    return 2 * sum(several) > len(rows) and not any(is_tag(_cell(row, layout.tag)) for row in rows)


def _record(header: list[str], cells: list[str]) -> dict[str, Any]:
    """A row as a JSON record would have it: Label Studio puts each text's spans in a cell, as JSON."""
    record: dict[str, Any] = dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
    for key, cell in record.items():
        if cell.startswith("[") and heading(key) not in TEXT_KEYS:
            try:
                record[key] = json.loads(cell)
            except (ValueError, RecursionError):
                continue
    return record


def _read_without_header(source: Source, sheet: Sheet, *, had_header: bool = False) -> Iterator[Document]:
    rows = commonest_width([cells for _, cells in sheet if cells])
    if not rows:
        return iter(())
    if not source.annotated and len(rows[0]) == 1:
        return (source.document(", ".join(cells), line) for line, cells in sheet)
    layout = layout_from_values(source, rows)
    if layout.tag is None and not source.options.token_column:
        raise source.error(
            1, 'no column is headed "text" or "token". Name the one to read with `token_column`.'
        )
    tags = [_cell(cells, layout.tag) for _, cells in sheet]
    is_prefixed = any(tag.startswith(("B-", "I-")) for tag in tags)
    first = next(at for at, tag in enumerate(tags) if is_tag(tag)) if is_prefixed else 0
    if any(cells for _, cells in sheet[:first]):
        source.repair(sheet[first][0], "the rows above the first tag were taken for a header")
        had_header = True
    if had_header and not source.options.token_column:
        reason = f"column {layout.token + 1} was guessed to hold the tokens; `token_column` overrides"
        source.repair(sheet[first][0], reason)
    return token_documents(source, _token_rows(source, sheet[first:], _with_sentences(layout, rows)))


def _with_sentences(layout: Layout, rows: list[list[str]]) -> Layout:
    """A column before the token that mostly repeats itself, or is empty, numbers the sentences."""
    for column in reversed(range(layout.token)):
        steady = sum(row[column] in ("", before[column]) for before, row in pairwise(rows))
        numbered = any(is_integer(row[column][-1:]) for row in rows)
        if numbered and 2 * steady >= len(rows):
            return replace(layout, sentence=column)
    return layout


def _cell(cells: list[str], column: int | None) -> str:
    return cells[column] if column is not None and column < len(cells) else ""


def _token_rows(source: Source, sheet: Sheet, layout: Layout) -> TokenRows:
    """A sentence or document ends where its column has a new value; without one, at an empty row."""
    rows = TokenRows()
    sentence = document = ""
    for line, cells in sheet:
        if (value := _cell(cells, layout.document)) not in ("", document):
            rows.break_document(document := value)
        if (value := _cell(cells, layout.sentence)) not in ("", sentence):
            sentence = value
            rows.break_sentence()
        form, tag = _cell(cells, layout.token), _cell(cells, layout.tag)
        if form == DOCUMENT_MARK:
            rows.break_document()
        elif "\n" in form or "\r" in form:
            raise source.error(line, 'a token runs over several lines. Write a quotation mark as """".')
        elif form or tag:
            rows.add(form, tag, line, **{name: _cell(cells, at) for name, at in layout.extras.items()})
        elif not sentence:
            rows.break_sentence()
    return rows
