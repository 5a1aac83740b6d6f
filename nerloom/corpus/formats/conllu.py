"""CoNLL-U, with each word's tag as an item of the MISC column."""

import re
from collections.abc import Iterator

from nerloom.corpus.document import Document
from nerloom.corpus.files import first_lines
from nerloom.corpus.formats.columns import NEW_DOCUMENT
from nerloom.corpus.source import Source
from nerloom.corpus.token_rows import TokenRows, token_documents

_WIDTH = 10
_TAG_KEYS = "NE|NER|name|NamedEntity"
_ROW = re.compile(rf"\d+([-.]\d+)?(\t[^\t]*){{{_WIDTH - 1}}}")


def fits(source: Source) -> bool:
    """Ten columns from a word number, and no column of tags as CoNLL-U Plus would have."""
    rows = [line.rstrip() for line in first_lines(source.head) if line.strip() and line[0] != "#"]
    return bool(rows) and bool(_ROW.fullmatch(rows[0])) and not any(row.endswith("\tO") for row in rows)


def read(source: Source) -> Iterator[Document]:
    keys = re.escape(source.options.tag_column) if source.options.tag_column else _TAG_KEYS
    tag_item = re.compile(rf"(?:^|\|)(?:(?:{keys})=|(?=[BIESLU]-[^=]*$))([^|]*)", re.IGNORECASE)
    rows = TokenRows()
    for number, line in enumerate(source.lines(), 1):
        if not (line := line.strip()):
            rows.break_sentence()
        elif mark := NEW_DOCUMENT.match(line):
            rows.break_document(mark[1])
        elif line[0] != "#":
            cells = line.split("\t") if "\t" in line else line.split()
            if len(cells) != _WIDTH:
                raise source.error(number, f"CoNLL-U has {_WIDTH} columns, but this row has {len(cells)}.")
            # Ranges such as 4-5 and empty nodes such as 5.1 are not further words.
            if not re.search(r"\d[-.]\d", cells[0]):
                tag = tag_item.search(cells[-1].strip())
                rows.add(cells[1], tag[1] if tag else "O", number, pos=cells[3])
    if set(rows.columns.get("pos", ())) == {"_"}:
        rows.columns.clear()
    return token_documents(source, rows)
