"""One file being read, and the record of what gave way or was mended on the way."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from nerloom.base.errors import InputError
from nerloom.base.terminal import printable
from nerloom.corpus.document import Document
from nerloom.corpus.files import STANDARD_INPUT, split_lines, suffix_of, text_blocks
from nerloom.corpus.options import MAX_RECORD_CHARACTERS, ReadOptions


class Dropped(NamedTuple):
    """An entity that gave way, or with no label a whole record. The reason holds no corpus text."""

    file: str
    line: int
    reason: str
    text: str
    label: str | None = None

    def __str__(self) -> str:
        what = f"{self.label or 'the record'} {quoted(self.text)}"
        return f"{self.file}:{self.line}: dropped {what}: {self.reason}"


class Repair(NamedTuple):
    """Something that was not read literally. The reason holds no corpus text."""

    file: str
    line: int
    reason: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.reason}"


@dataclass
class Corpus:
    documents: list[Document] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)
    repairs: list[Repair] = field(default_factory=list)


def quoted(value: object, limit: int = 60) -> str:
    """A piece of a user's file, short and safe enough for a message."""
    text = str(value)
    return f'"{printable(text[:limit])}{"…" if len(text) > limit else ""}"'


def line_at(document: Document, offset: int) -> int:
    """The line of its file on which a character of a document stands, as nearly as the format tells."""
    if (tokens := document.tokens) is None or tokens.lines is None:
        return document.line
    return int(tokens.lines[tokens.ends.searchsorted(offset, "right")])


class Source:
    """A file that is read once, from start to end. Without `annotated`, readers ignore its labels."""

    def __init__(self, path: Path, options: ReadOptions, *, annotated: bool = True) -> None:
        self.path = path
        self.options = options
        self.annotated = annotated
        self.file = "stdin" if path == STANDARD_INPUT else str(path)
        self.name = Path(self.file).name.encode(errors="replace").decode()
        self.suffix = suffix_of(path)
        self.dropped: list[Dropped] = []
        self.repairs: list[Repair] = []
        self.is_export = False
        """Set by the reader if an annotation tool wrote the file, so that a later copy is a correction."""
        self._blocks = text_blocks(path, options.encoding)

    @cached_property
    def head(self) -> str:
        """The start of the text, from which to recognise the format."""
        return next(self._blocks, "")

    def text(self) -> str:
        return self.head + "".join(self._blocks)

    def line_blocks(self) -> Iterator[list[str]]:
        """The lines, without their ends, some thousands at a time."""
        rest, count = "", 0
        for block in chain([self.head], self._blocks):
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
            self.file, self.name = f"{self.path}[{printable(title)}]", f"{self.path.name}[{title}]"

    def document(self, text: str, line: int, id: object = None) -> Document:
        """A document without entities, named after its place unless the file gives an id."""
        name = f"{self.name}:{line}" if id is None else str(id)
        return Document(text, name, source=self.file, line=line)

    def error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.file}:{line}: {message}")

    def too_long(self, line: int) -> InputError:
        return self.error(line, f"a record is longer than {MAX_RECORD_CHARACTERS:,} characters. Split it up.")

    def drop(self, line: int, reason: str, text: str, label: str | None = None) -> None:
        self.dropped.append(Dropped(self.file, line, reason, text, label))

    def repair(self, line: int, reason: str) -> None:
        if self.annotated:
            self.repairs.append(Repair(self.file, line, reason))
