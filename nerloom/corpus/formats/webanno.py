"""WebAnno TSV 3, which INCEpTION writes too: sentences, and a row for each token or part of one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from nerloom.corpus.document import Document
from nerloom.corpus.files import stem_of
from nerloom.corpus.layout import heading
from nerloom.corpus.source import Source, quoted
from nerloom.corpus.spans import Span, set_entities
from nerloom.corpus.tags import plain_label

_START = re.compile(r'\s*"?#FORMAT=WebAnno TSV 3')
_ROW = re.compile(r"\d+-\d+(?:\.\d+)?\t *(\d{1,12})-(\d{1,12}) *\t")
_STACKED = re.compile(r"(?:\\.|[^|\\])+")
_NUMBERED = re.compile(r"(.*?)(?:\[(\d+)\])?")
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
_LABEL_FEATURES = ("value", "label", "type", "tag", "category")
_FIRST_FEATURE = 3


class _Feature(NamedTuple):
    column: int
    layer: str
    name: str

    def __str__(self) -> str:
        return f"{self.layer.rpartition('.')[2]}.{self.name}"


@dataclass
class _Sentence:
    lines: list[str] = field(default_factory=list)
    rows: list[tuple[int, int, int, list[str]]] = field(default_factory=list)
    """Each row's line, start, end and cells."""


def fits(source: Source) -> bool:
    return _START.match(source.head) is not None


def read(source: Source) -> Iterator[Document]:
    """A file is a document. Files that were joined into one are a document each."""
    features, sentences, first = list[_Feature](), list[_Sentence](), 1
    for number, line in enumerate(source.lines(), 1):
        if _START.match(line) and sentences:
            yield _document(source, features, sentences, first)
            features, sentences, first = [], [], number
        elif line.startswith("#T_SP="):
            layer, *names = line.removeprefix("#T_SP=").rstrip().split("|")
            at = _FIRST_FEATURE + len(features)
            features += [_Feature(column, layer, name) for column, name in enumerate(names or [""], at)]
        elif line.startswith("#Text="):
            if not sentences or sentences[-1].rows:
                sentences.append(_Sentence())
            sentences[-1].lines.append(_unescaped(line.removeprefix("#Text=")))
        elif line.strip() and line[0] != "#":
            cells, row = [cell.strip(" ") for cell in line.split("\t")], _ROW.match(line)
            if not row or not sentences or len(cells) < _FIRST_FEATURE + len(features):
                shape = "its number, offsets, text and a column for each feature, below a #Text line"
                raise source.error(
                    number, f"{quoted(line)} is not a token, which has {shape}. Export it again."
                )
            sentences[-1].rows.append((number, int(row[1]), int(row[2]), cells))
    if sentences:
        yield _document(source, features, sentences, first)


def _document(source: Source, features: list[_Feature], sentences: list[_Sentence], line: int) -> Document:
    """The format does not keep what stood between sentences, so a line break does."""
    feature = _label_feature(source, features, sentences) if source.annotated else None
    texts, origin, spans = [], 0, dict[object, Span]()
    for sentence in sentences:
        texts.append(text := "\n".join(sentence.lines))
        for number, start, end, cells in _placed(source, text, sentence) if feature else ():
            assert feature
            for at, (label, id) in enumerate(_values(cells[feature.column])):
                own = Span(origin + start, origin + end, label, number)
                span = spans.setdefault(id or (number, at), own)
                spans[id or (number, at)] = span._replace(
                    start=min(span.start, own.start), end=max(span.end, own.end)
                )
        origin += len(text) + 1
    document = source.document("\n".join(texts), line, stem_of(source.path) if line == 1 else None)
    for span in spans.values():
        if not span.label:
            source.drop(span.line, "the span has no label", document.text[span.start : span.end], "*")
    set_entities(source, document, [span for span in spans.values() if span.label])
    return document


def _placed(source: Source, text: str, sentence: _Sentence) -> Iterator[tuple[int, int, int, list[str]]]:
    """The rows with offsets in the sentence's own characters. The file counts UTF-16 units in the whole."""
    units = [at for at, character in enumerate(text) for _ in range(1 + (character > "\uffff"))] + [len(text)]
    origin = sentence.rows[0][1] - (len(text) - len(text.lstrip())) if sentence.rows else 0
    for number, start, end, cells in sentence.rows:
        start, end = (units[min(max(offset - origin, 0), len(units) - 1)] for offset in (start, end))
        if (found := text[start:end]) not in (cells[2], _unescaped(cells[2])) and found.strip():
            cause = f"the token is {quoted(cells[2])}, but at its offsets the sentence has {quoted(found)}"
            raise source.error(number, f"{cause}. Was the text edited? Export it again.")
        yield number, start, end, cells


def _values(cell: str) -> Iterator[tuple[str, str | None]]:
    """Each annotation's label, which "*" leaves empty, and the number that ties its tokens together."""
    for value in _STACKED.findall(cell) if cell != "_" else ():
        if match := _NUMBERED.fullmatch(value):
            yield "" if match[1] == "*" else plain_label(_unescaped(match[1])), match[2]


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: _ESCAPED.get(match[1], match[1]), text)


def _label_feature(source: Source, features: list[_Feature], sentences: list[_Sentence]) -> _Feature | None:
    """The value of the named-entity layer, or else the one feature of the user's own that is in use."""
    if chosen := source.options.tag_column:
        for each in sorted(features, key=lambda each: each.name not in _LABEL_FEATURES):
            names = (str(each), each.name, each.layer.rpartition(".")[2], str(each.column + 1))
            if heading(chosen) in map(heading, names):
                return each
        raise _which(source, f"no layer or feature is {quoted(chosen)}", features)
    rows = [row[3] for sentence in sentences for row in sentence.rows]
    used = [
        each
        for each in features
        if (_is_named_entity(each) or "dkpro" not in each.layer)
        and not each.name.startswith("ROLE_")
        and "." not in each.name
        and any(label for cell in {cells[each.column] for cells in rows} for label, _ in _values(cell))
    ]
    likely = [each for each in used if _is_named_entity(each)]
    if not likely and len({each.layer for each in used}) == 1:
        likely = [each for each in used if each.name.casefold() in _LABEL_FEATURES]
    if len(likely := likely or used) > 1:
        raise _which(source, "several features could hold the labels", likely)
    if unread := [str(each) for each in used if each not in likely]:
        source.repair(1, f"read {likely[0]} and not {quoted(', '.join(unread), 200)}; `tag_column` overrides")
    return next(iter(likely or filter(_is_named_entity, features)), None)


def _is_named_entity(feature: _Feature) -> bool:
    return feature.layer.endswith(".NamedEntity") and feature.name == "value"


def _which(source: Source, cause: str, features: list[_Feature]) -> Exception:
    return source.error(
        1, f"{cause}. Set `tag_column` to one of {quoted(', '.join(map(str, features)), 300)}."
    )
