"""OntoNotes as CoNLL-2012 has it: the word in column 4, bracketed entities in 11, and more by sentence."""

import re
from collections.abc import Iterator

from nerloom.corpus.document import Document
from nerloom.corpus.files import first_lines
from nerloom.corpus.layout import chosen_column
from nerloom.corpus.source import Source
from nerloom.corpus.tags import BRACKETS
from nerloom.corpus.token_rows import TokenRows, token_documents

_WORD, _POS, _ENTITIES = 3, 4, 10
_BEGIN = re.compile(r"#\s*begin document \((.*)\)(?:; part (\d+))?")


def fits(source: Source) -> bool:
    rows = (line.split() for line in first_lines(source.head) if line.strip() and line[0] != "#")
    cells = next(rows, [])
    return len(cells) > _ENTITIES and cells[2].isdigit() and bool(BRACKETS.fullmatch(cells[_ENTITIES]))


def read(source: Source) -> Iterator[Document]:
    rows, column = TokenRows(), None
    for number, line in enumerate(source.lines(), 1):
        if not (cells := line.split()):
            rows.break_sentence()
        elif mark := _BEGIN.match(line):
            rows.break_document(":".join(filter(None, mark.groups())))
        elif line[0] != "#":
            column = chosen_column(source, cells, _ENTITIES) if column is None else column
            if len(cells) <= max(column, _ENTITIES):
                raise source.error(
                    number, f"OntoNotes has over {_ENTITIES} columns, but this row has {len(cells)}."
                )
            if cells[_WORD] == "[WORD]":
                raise source.error(
                    number, "this is a skeleton, without words. Use the *_conll files made from it."
                )
            rows.add(cells[_WORD], "O" if cells[column] == "*" else cells[column], number, pos=cells[_POS])
    if set(rows.columns.get("pos", ())) == {"-"}:
        rows.columns.clear()
    return token_documents(source, rows)
