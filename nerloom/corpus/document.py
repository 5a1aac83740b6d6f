"""The one data model: untouched text, and spans in code points with the end exclusive."""

from dataclasses import dataclass, field
from typing import NamedTuple

from nerloom.corpus.display import html_paragraph
from nerloom.text.tokens import GivenTokens


class Entity(NamedTuple):
    """A name in a document. `text` is always `document.text[start:end]`; gold has no confidence."""

    start: int
    end: int
    label: str
    text: str
    confidence: float | None = None


@dataclass(slots=True)
class Document:
    """A text and its entities, which are in order and do not overlap."""

    text: str
    id: str = ""
    entities: list[Entity] = field(default_factory=list)
    tokens: GivenTokens | None = field(default=None, compare=False, repr=False)
    source: str = field(default="", compare=False, repr=False)
    """The file that it was read from."""
    line: int = field(default=0, compare=False, repr=False)
    """The line of that file on which it starts."""

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        return html_paragraph(self)
