"""CoNLL-U, with each word's tag as an item of the MISC column."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from nerloom.corpus.document import Document
from nerloom.corpus.files import first_lines
from nerloom.corpus.formats.columns import NEW_DOCUMENT
from nerloom.corpus.source import Source, quoted
from nerloom.corpus.tags import OUTSIDE_TAGS, PREFIXED, is_tag
from nerloom.corpus.token_rows import TokenRows, token_documents

_WIDTH = 10
_TAG_KEYS = ("ne", "ner", "name", "namedentity", "")
_ROW = re.compile(rf"\d+([-.]\d+)?(\t[^\t]*){{{_WIDTH - 1}}}")


def fits(source: Source) -> bool:
    """Ten columns from a word number, and no column of tags as CoNLL-U Plus would have."""
    rows = [line.rstrip() for line in first_lines(source.head) if line.strip() and line[0] != "#"]
    return bool(rows) and bool(_ROW.fullmatch(rows[0])) and not any(row.endswith("\tO") for row in rows)


def read(source: Source) -> Iterator[Document]:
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
                rows.add(cells[1], cells[-1].strip(), number, pos=cells[3])
    rows.tags = _tags(source, rows.tags)
    if set(rows.columns.get("pos", ())) == {"_"}:
        rows.columns.clear()
    return token_documents(source, rows)


def _tags(source: Source, cells: list[str]) -> list[str]:
    """Each word's tag: the item under a usual key, or else under the key whose values are tags."""
    items = {cell: dict(map(_item, cell.split("|"))) for cell in dict.fromkeys(cells)}
    values = defaultdict(set)
    for key, value in chain.from_iterable(map(dict.items, items.values())):
        values[key].add(value)
    tagged = [key for key, own in values.items() if all(map(is_tag, own)) and own - OUTSIDE_TAGS]
    if chosen := source.options.tag_column:
        keys = [chosen.casefold(), ""]
    else:
        keys = [key for key in _TAG_KEYS if key in values] or tagged[:1]
        if unread := [key for key in tagged if key not in keys]:
            source.repair(
                1, f"the tags under {quoted(', '.join(unread))} were not read; `tag_column` overrides"
            )
    source.lacks_annotations = not values.keys() & keys
    tags = {cell: next((own[key] for key in keys if key in own), "O") for cell, own in items.items()}
    return [tags[cell] for cell in cells]


def _item(item: str) -> tuple[str, str]:
    """A key and its value. A tag may stand without a key."""
    key, equals, value = item.partition("=")
    return ("", item) if not equals and PREFIXED.fullmatch(item) else (key.casefold(), value)
