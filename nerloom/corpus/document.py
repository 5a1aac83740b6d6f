"""The one data model: untouched text, and spans in code points with the end exclusive."""

from dataclasses import dataclass, field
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
    meta: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """The other fields of its record."""
    covers: frozenset[str] | None = field(default=None, repr=False)
    """The labels of which every entity is marked; None stands for all labels."""
    entity_lines: dict[tuple[int, int, str], int] | None = field(default=None, compare=False, repr=False)
    """By start, end and label, where entities have lines of their own, as in brat."""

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
        )

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        return html_paragraph(self)
