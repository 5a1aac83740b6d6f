"""The one data model: untouched text, and spans in code points with the end exclusive."""

from dataclasses import dataclass, field
from typing import NamedTuple

from nerloom.arrays import Ints


class Entity(NamedTuple):
    """A name in a document. `text` is always `document.text[start:end]`; gold has no confidence."""

    start: int
    end: int
    label: str
    text: str
    confidence: float | None = None


@dataclass(slots=True, eq=False)
class GivenTokens:
    """The tokens, sentences and extra columns that a file came with."""

    starts: Ints
    ends: Ints
    sentence_starts: Ints
    """The first token of each sentence, followed by the number of tokens."""
    columns: dict[str, list[str]] = field(default_factory=dict)
    """`pos` and `chunk`, where the file has them: a value a token."""
    lines: Ints | None = None
    """Each token's line, where the file has a token a line."""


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
        from nerloom.corpus.display import html_paragraph

        return html_paragraph(self)
