"""One file being read, and the record of what gave way or was mended on the way."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache, cached_property
from itertools import chain, tee
from pathlib import Path
from typing import Any, NamedTuple

from nerloom.base.errors import InputError
from nerloom.base.terminal import printable
from nerloom.corpus.document import Document, Entity, Line
from nerloom.corpus.files import STANDARD_INPUT, split_lines, suffix_of, text_blocks
from nerloom.corpus.options import MAX_RECORD_CHARACTERS, ReadOptions
from nerloom.corpus.overlaps import flatten

_SURROGATE = re.compile("[\ud800-\udfff]")
_OVERLAP = "overlaps a span that is longer or starts earlier"
_OTHER_LABEL = "the span already has another label"
_INCOMPLETE = "the text is only partly annotated, and its unmarked names would count as no names"


class Dropped(NamedTuple):
    """An entity that gave way, or with no label a whole record. The reason holds no corpus text."""

    file: str
    line: Line
    reason: str
    text: str
    label: str | None = None

    def __str__(self) -> str:
        what = f"{self.label or 'the record'} {quoted(self.text)}"
        return f"{self.file}:{self.line}: dropped {what}: {self.reason}"


class Repair(NamedTuple):
    """Something that was not read literally. The reason holds no corpus text."""

    file: str
    line: Line
    reason: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.reason}"


class Standing(IntEnum):
    """How much a copy of a text in a tool's export says. doccano exports every text for every member."""

    EMPTY = 0
    SUGGESTED = 1
    PARTIAL = 2
    ANNOTATED = 3


@dataclass
class Corpus:
    documents: list[Document] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)
    repairs: list[Repair] = field(default_factory=list)

    def rename_files(self, names: dict[str, str]) -> None:
        """Call files otherwise in every place, also before an archive's member or a workbook's sheet."""

        @cache
        def renamed(file: str) -> str:
            ends = reversed([*(match.start() for match in re.finditer(r"[/\\\[]", file)), len(file)])
            return next((names[file[:end]] + file[end:] for end in ends if file[:end] in names), file)

        for document in self.documents:
            document.source = renamed(document.source)
        self.dropped = [each._replace(file=renamed(each.file)) for each in self.dropped]
        self.repairs = [each._replace(file=renamed(each.file)) for each in self.repairs]

    def flattened(self) -> Corpus:
        """Without overlapping entities. Those that give way are listed as dropped."""
        documents, dropped = [], list(self.dropped)
        for document in self.documents:
            kept, lost = flatten(document.entities)
            documents.append(document.with_entities(kept) if lost else document)
            taken = {entity[:2] for entity in kept} if lost else ()
            for entity in sorted(lost):
                reason = _OTHER_LABEL if entity[:2] in taken else _OVERLAP
                dropped.append(dropped_entity(document, entity, reason))
        return Corpus(documents, dropped, self.repairs)

    def as_tags(self) -> Corpus:
        """What one tag for each token can say: flat entities, in documents where the rest is no name."""
        partial = [document for document in self.documents if document.covers is not None]
        dropped = [each for document in partial for each in dropped_document(document, _INCOMPLETE)]
        complete = [document for document in self.documents if document.covers is None]
        return Corpus(complete, self.dropped + dropped, self.repairs).flattened()


def dropped_entity(document: Document, entity: Entity, reason: str) -> Dropped:
    return Dropped(document.source, line_of(document, entity), reason, entity.text, entity.label)


def dropped_document(document: Document, reason: str) -> list[Dropped]:
    entities = (dropped_entity(document, entity, reason) for entity in document.entities)
    return [Dropped(document.source, document.line, reason, document.text), *entities]


def file_names(files: Iterable[str]) -> dict[str, str]:
    """Each file's name, behind as many of its folders as tell it from the others: jan/a.conll."""
    parts = {file: Path(file).absolute().parts if file else () for file in files}
    names, depth = dict[str, str](), 1
    while parts:
        tails = Counter(each[-depth:] for each in set(parts.values()))
        names |= {file: "/".join(each[-depth:]) for file, each in parts.items() if tails[each[-depth:]] == 1}
        parts, depth = {file: each for file, each in parts.items() if file not in names}, depth + 1
    return names


def whole(text: str) -> str:
    """The text with U+FFFD for each half of an emoji that was cut in two, which no file could hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def quoted(value: object, limit: int = 60) -> str:
    """A piece of a user's file, short and safe enough for a message. `public_account` can find its end."""
    text = str(value)
    shown = printable(text[:limit]) + ("…" if len(text) > limit else "")
    return f"“{shown.replace('”', '\\u201d')}”" if '"' in shown else f'"{shown}"'


def line_at(document: Document, offset: int) -> Line:
    """The line of its file on which a character of a document stands, as nearly as the format tells."""
    if document.entity_lines:
        around = [span for span in document.entity_lines if span[0] <= offset < span[1]]
        if around:
            return document.entity_lines[min(around, key=lambda span: (-span[0], -span[1]))]
    if (tokens := document.tokens) is None or tokens.lines is None:
        return document.line
    return int(tokens.lines[tokens.ends.searchsorted(offset, "right")])


def line_of(document: Document, entity: Entity) -> Line:
    if document.entity_lines and document.tokens is None:
        return document.entity_lines.get(entity[:3], document.line)
    return (document.entity_lines or {}).get(entity[:3]) or line_at(document, entity.start)


class Source:
    """A file that is read once, from start to end. Without `annotated`, readers ignore its labels."""

    def __init__(self, path: Path, options: ReadOptions, *, annotated: bool = True, name: str = "") -> None:
        self.path = path
        self.options = options
        self.annotated = annotated
        self.file = "stdin" if path == STANDARD_INPUT else str(path)
        self.name = self._name = (name or Path(self.file).name).encode(errors="replace").decode()
        """What ids call the file."""
        self.suffix = suffix_of(path)
        self.dropped: list[Dropped] = []
        self.repairs: list[Repair] = []
        self.is_export = False
        """Set by the reader if an annotation tool wrote the file, so that a later copy is a correction."""
        self.standings: dict[int, Standing] = {}
        """By `id`, for those documents of an export that are less than annotated."""
        self.lacks_annotations = False
        """Set by the reader if a record has no field for entities, not even an empty one."""
        self.on_note: Callable[[str, str], None] | None = None
        """Hears the file, and what was decided about how to read it."""
        self.on_columns: Callable[[Any], None] | None = None
        """Hears a table's header. If it is set, documents keep their whole `row`."""
        self._blocks = text_blocks(path, options.encoding)

    def with_options(self, options: ReadOptions) -> Source:
        """Another reading of a file that has not been read yet, even if it is a pipe."""
        other = Source(self.path, options, annotated=self.annotated, name=self._name)
        self._blocks, other._blocks = tee(self._blocks)
        return other

    @cached_property
    def head(self) -> str:
        """The start of the text, from which to recognise the format."""
        return next(self._blocks, "")

    def blocks(self) -> Iterator[str]:
        return chain([self.head], self._blocks)

    def text(self) -> str:
        return "".join(self.blocks())

    def line_blocks(self) -> Iterator[list[str]]:
        """The lines, without their ends, some thousands at a time."""
        rest, count = "", 0
        for block in self.blocks():
            text = rest + block
            if len(text) > MAX_RECORD_CHARACTERS and "\n" not in text[:MAX_RECORD_CHARACTERS]:
                raise self.too_long(count + 1)
            cut = text.rfind("\n") + 1 or text.rstrip("\r").rfind("\r") + 1
            lines, rest = split_lines(text[:cut]), text[cut:]
            count += len(lines)
            yield lines
        yield split_lines(rest)

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(self.line_blocks())

    def enter_sheet(self, title: str | None) -> None:
        """Name a workbook's sheet in places from now on, since each has its own rows."""
        if title is not None:
            self.file, self.name = f"{self.path}[{printable(title)}]", f"{self._name}[{title}]"

    def document(self, text: str, line: Line, id: object = None) -> Document:
        """A document without entities, named after its place unless the file gives an id."""
        name = f"{self.name}:{line}" if id is None else str(id)
        return Document(text, name, source=self.file, line=line)

    def error(self, line: Line, message: str) -> InputError:
        return InputError(f"{self.file}:{line}: {message}")

    def too_long(self, line: Line) -> InputError:
        return self.error(line, f"a record is longer than {MAX_RECORD_CHARACTERS:,} characters. Split it up.")

    def drop(self, line: Line, reason: str, text: str, label: str | None = None) -> None:
        self.dropped.append(Dropped(self.file, line, reason, text, label))

    def tell(self, decision: str) -> None:
        if self.on_note:
            self.on_note(self.file, decision)

    def repair(self, line: Line, reason: str) -> None:
        if self.annotated:
            self.repairs.append(Repair(self.file, line, reason))
