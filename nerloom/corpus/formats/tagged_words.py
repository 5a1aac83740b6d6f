"""A sentence on each line, with a tag on each word: spaCy's word|POS|tag, and Stanford's word/tag."""

import re
from collections.abc import Iterator

from nerloom.corpus.document import Document
from nerloom.corpus.files import first_lines
from nerloom.corpus.source import Source, quoted
from nerloom.corpus.tags import is_tag
from nerloom.corpus.token_rows import TokenRows, token_documents

_FEW_WORDS = 8
_WORD = re.compile(r"[^ \t]+")


def fits(source: Source) -> bool:
    """A few raw words, such as "and/or I/O", prove nothing."""
    enough = source.annotated or len(source.head.split(maxsplit=_FEW_WORDS)) > _FEW_WORDS
    return enough and _separator(source) is not None


def _separator(source: Source) -> str | None:
    lines = [_WORD.findall(line) for line in first_lines(source.head)]
    words = [word for line in lines for word in line]
    for separator in "|/" if any(line[1:] for line in lines) else "":
        tags = [word.rpartition(separator)[2] for word in words if separator in word[1:]]
        if len(tags) > 0.9 * len(words) and sum(map(is_tag, tags)) > 0.3 * len(words):
            return separator
    return None


def read(source: Source) -> Iterator[Document]:
    separator, rows, has_pos = _separator(source) or "|", TokenRows(), None
    for number, line in enumerate(source.lines(), 1):
        rows.break_sentence()
        words = _WORD.findall(line)
        if words and has_pos is None:
            has_pos = all(word[1:].count(separator) > 1 for word in words)
        for word in words:
            parts = word.rsplit(separator, 2 if has_pos else 1)
            if len(parts) < (3 if has_pos else 2):
                raise source.error(number, f"{quoted(word)} has no tag. Add one, as the other words have.")
            rows.add(parts[0], parts[-1], number, **({"pos": parts[1]} if has_pos else {}))
    return token_documents(source, rows)
