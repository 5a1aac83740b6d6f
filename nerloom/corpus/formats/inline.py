"""A text on each line, with its entities marked in place by tags or brackets."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from nerloom.corpus.document import Document
from nerloom.corpus.files import first_lines
from nerloom.corpus.formats.columns import looks_like_columns
from nerloom.corpus.source import Source, quoted, whole
from nerloom.corpus.spans import Span, set_entities
from nerloom.corpus.tags import plain_label


class Markup(NamedTuple):
    """`marks` finds what opens an entity and, as `close`, what ends it. Either may have the label."""

    marks: re.Pattern[str]
    unmistakable: bool = False
    """Whether it is taken for markup in raw text too, where brackets and tags are usually just text."""
    sgml: bool = False


_MUC = "(?:ENAMEX|TIMEX|NUMEX)"
_NAME = r"[^\W\d][\w.-]*+"
_AFTER = r"(?:\((?P<label>[^\W\d][\w -]*+)(?::(?!/)[^()]*+)?\)|(?P<json>\{[^{}]*+\}|\[\{[^\[\]]*+\]))"
RASA = Markup(re.compile(rf"\[(?=[^\[\]]++\]{re.sub(r'P<[a-z]+>', ':', _AFTER)})|(?P<close>\]){_AFTER}"))
_STYLES = (
    Markup(
        re.compile(rf'(?i)<{_MUC}\s[^<>]*?TYPE="(?P<label>[^"<>]+)"[^<>]*+>|(?P<close></{_MUC}>)'), True, True
    ),
    Markup(re.compile(rf"<START:(?P<label>{_NAME})> |(?P<close> <END>)"), True),
    Markup(re.compile(r"<(?P<close>/)?(?P<label>[^\W\d][\w.-]{2,}+)>"), sgml=True),
    RASA,
)
_PAGE = re.compile(r"\s*<(\?xml|!doctype|html)", re.IGNORECASE)
_STRUCTURE = re.compile(r"\s*</?(DOC|TEXT)\b[^<>]*+>\s*", re.IGNORECASE)
_CHARACTER = re.compile(r"&(amp|lt|gt|quot|apos);")
_CHARACTERS = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}


def fits(source: Source) -> bool:
    markup = _markup(source)
    if markup is None or markup.unmistakable:
        return markup is not None
    if not source.annotated or source.suffix in (".html", ".htm", ".xml") or _PAGE.match(source.head):
        return False
    # In columns, a token may look like markup.
    lines = first_lines(source.head)
    return not looks_like_columns(lines) and not any(line.endswith(("\tO", " O")) for line in lines)


def _markup(source: Source) -> Markup | None:
    head = source.head[:50_000]
    return next(
        (style for style in _STYLES if any(mark["close"] for mark in style.marks.finditer(head))), None
    )


def read(source: Source) -> Iterator[Document]:
    markup = _markup(source) or RASA
    for number, line in enumerate(source.lines(), 1):
        if (line.strip() or not source.annotated) and not _STRUCTURE.fullmatch(line):
            yield marked_document(source, line, number, markup)


def marked_document(source: Source, marked: str, line: int, markup: Markup) -> Document:
    text, position, opened, spans = "", 0, list[tuple[int, list[str]]](), list[Span]()
    for mark in markup.marks.finditer(marked):
        text += _plain(marked[position : mark.start()], markup)
        position, labels = mark.end(), _labels(source, mark, line)
        if not mark["close"]:
            opened.append((len(text), labels))
        elif opened and not (labels and opened[-1][1] and labels != opened[-1][1]):
            start, own = opened.pop()
            spans += [Span(start, len(text), label, line) for label in own or labels]
        else:
            raise source.error(line, f"{quoted(mark[0])} closes no entity. Mend the marks, or remove them.")
    if opened:
        raise source.error(line, "an entity is not closed on its line. Mend the marks, or remove them.")
    document = source.document(text + _plain(marked[position:], markup), line)
    set_entities(source, document, spans if source.annotated else [])
    return document


def _plain(text: str, markup: Markup) -> str:
    return _CHARACTER.sub(lambda match: _CHARACTERS[match[1]], text) if markup.sgml else text


def _labels(source: Source, mark: re.Match[str], line: int) -> list[str]:
    if not (described := mark.groupdict().get("json")):
        return [plain_label(mark["label"])] if mark["label"] else []
    try:
        value = json.loads(described)
        return [
            plain_label(whole(each["entity"])) for each in (value if isinstance(value, list) else [value])
        ]
    except ValueError, KeyError, TypeError, AttributeError:
        raise source.error(line, f'{quoted(described)} names no label. Write {{"entity": "city"}}.') from None
