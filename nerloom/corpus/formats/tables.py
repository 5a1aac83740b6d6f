"""CSV and Excel: a token a row, or a text a row."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from nerloom.corpus.document import Document
from nerloom.corpus.formats.columns import DOCUMENT_MARK, commonest_width
from nerloom.corpus.formats.record_spans import TEXT_KEYS
from nerloom.corpus.formats.records import record_documents
from nerloom.corpus.layout import Layout, heading, layout_from_header, layout_from_values
from nerloom.corpus.sheets import HEADER_ROWS, Sheet, header_separator, read_sheets
from nerloom.corpus.source import Source, quoted
from nerloom.corpus.token_rows import TokenRows, token_documents


def has_header(source: Source) -> bool:
    return header_separator(source.head, partial(layout_from_header, source)) is not None


def read(source: Source) -> Iterator[Document]:
    for sheet in read_sheets(source, partial(layout_from_header, source)):
        for at, (_, cells) in enumerate(sheet[:HEADER_ROWS]):
            if layout := layout_from_header(source, cells):
                yield from token_documents(source, _token_rows(source, sheet[at + 1 :], layout))
                break


def _token_rows(source: Source, sheet: Sheet, layout: Layout) -> TokenRows:
    rows = TokenRows()
    sentence = ""
    for line, cells in sheet:
        if not cells:
            rows.break_sentence()
            continue
        if layout.sentence is not None and cells[layout.sentence] not in ("", sentence):
            sentence = cells[layout.sentence]
            rows.break_sentence()
        rows.add(cells[layout.token], cells[layout.tag], line)
    return rows
