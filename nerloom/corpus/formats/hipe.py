"""HIPE's TSV: layers of tags under a header, with documents in comments and sentences in the last column."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from nerloom.corpus.document import Document
from nerloom.corpus.formats.columns import split_at_tabs
from nerloom.corpus.layout import Layout, chosen_column, report_unread
from nerloom.corpus.source import Source
from nerloom.corpus.token_rows import TokenRows, token_documents

_HEADER = re.compile(r'\s*"?TOKEN"?\s+"?NE-COARSE-LIT\b', re.IGNORECASE)
_DOCUMENT = re.compile(r"#\s*(?:\w+:)?document_id\s*=\s*(.*)")
_SENTENCE_END = re.compile(r"EndOfSentence|PySBDSegment")


def fits(source: Source) -> bool:
    return _HEADER.match(source.head) is not None


def read(source: Source) -> Iterator[Document]:
    rows, header, column, ended = TokenRows(), list[str](), 1, False
    layers = defaultdict[int, Counter[str]](Counter)
    for number, line in enumerate(source.lines(), 1):
        cells = split_at_tabs(line)
        if not line.strip():
            rows.break_sentence()
        elif _HEADER.match(line):
            header = line.replace('"', "").split()
            column = chosen_column(source, header, default=1)
        elif mark := _DOCUMENT.match(cells[0]):
            rows.break_document(mark[1].strip())
        elif cells[0][:1] != "#" or len(cells) == len(header):
            # Some sets leave out the last column on most rows.
            if not column < len(cells) <= len(header):
                remedy = "Part the columns by tabs, under a header that starts with TOKEN and NE-COARSE-LIT."
                raise source.error(number, f"the row has {len(cells)} of {len(header)} columns. {remedy}")
            # The sentences were found by a program, which cuts through names such as "St. Gallen".
            if ended and not cells[column].startswith("I-"):
                rows.break_sentence()
            rows.add(cells[0], cells[column], number)
            ended = _SENTENCE_END.search(cells[-1]) is not None
            for at, tag in enumerate(cells[1:], 1):
                if tag.startswith("B-"):
                    layers[at][tag] += 1
    source.lacks_annotations = set(rows.tags) == {"_"}  # As in the masked test sets.
    report_unread(source, Layout(0, column), dict(sorted(layers.items())))
    return token_documents(source, rows)
