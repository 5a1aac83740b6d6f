"""The one data model: untouched text, and spans in code points with the end exclusive."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import Any, NamedTuple

from nerloom.corpus.display import html_paragraph
from nerloom.text.tokens import GivenTokens

Line = int | str
"""Where something stands in its file: a line's number or, where that says too little, "task 17"."""


class Entity(NamedTuple):
    """A name in a document. `text` is always `document.text[start:end]`; gold has no confidence."""

    start: int
    end: int
    label: str
    text: str
    confidence: float | None = None
    id: str | None = None
    """What the name list or pattern that found it calls it."""


class Original(NamedTuple):
    """The markup that a document's text is the prose of."""

    text: str
    places: list[tuple[int, int, int, int]]
    """For each piece of the prose: where it starts and ends there, and then in the markup."""

    def around(self, offset: int) -> tuple[int, int]:
        """Where a character of the prose starts and ends in the markup."""
        start, end, first, last = self.places[bisect_right(self.places, offset, key=itemgetter(0)) - 1]
        if offset >= end:  # White space between two pieces.
            return last, last
        at = first + offset - start
        return (at, at + 1) if end - start == last - first else (first, last)


class TableRow(NamedTuple):
    """All the cells of the row or record that a document's text is one of."""

    cells: Any
    """A dictionary, or the Arrow batch that has them at `position`."""
    text_column: str
    position: int = 0


@dataclass(slots=True)
class Document:
    """A text and what is known about it. Entities may overlap; they are ordered by start, longest first."""

    text: str
    id: str = ""
    entities: list[Entity] = field(default_factory=list)
    tokens: GivenTokens | None = field(default=None, compare=False, repr=False)
    source: str = field(default="", compare=False, repr=False)
    """The file that it was read from."""
    line: Line = field(default=0, compare=False, repr=False)
    """Where in that file it starts."""
    meta: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """The other fields of its record."""
    covers: frozenset[str] | None = field(default=None, repr=False)
    """The labels of which every entity is marked; None stands for all labels."""
    entity_lines: dict[tuple[int, int, str], int] | None = field(default=None, compare=False, repr=False)
    """By start, end and label, where entities have lines of their own, as in brat."""
    original: Original | None = field(default=None, compare=False, repr=False)
    row: TableRow | None = field(default=None, compare=False, repr=False)
    """In place of `meta`, where a table is read to be written as one."""

    def with_entities(self, entities: list[Entity]) -> Document:
        """A copy with other entities. The tagger makes one for each document, and `replace` is slow."""
        return Document(
            self.text,
            self.id,
            entities,
            self.tokens,
            self.source,
            self.line,
            self.meta,
            self.covers,
            self.entity_lines,
            self.original,
            self.row,
        )

    def as_in_file(self) -> Document:
        """For the prose of Markdown or HTML: the markup, with the entities' offsets counted in it."""
        if (original := self.original) is None:
            return self
        edges = ((original.around(e.start)[0], original.around(e.end - 1)[1]) for e in self.entities)
        entities = [
            entity._replace(start=start, end=end, text=original.text[start:end])
            for entity, (start, end) in zip(self.entities, edges, strict=True)
        ]
        return replace(self, text=original.text, entities=entities, original=None)

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        return html_paragraph(self)
