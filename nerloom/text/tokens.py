"""The tokens and sentences of many documents, as flat arrays that kernels can walk."""

from dataclasses import dataclass, field
from functools import cached_property

from nerloom.base.arrays import CodePoints, Ints, Offsets, group_of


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


@dataclass(frozen=True)
class Tokens:
    """No token and no sentence is empty, but a document may have no sentences."""

    text: str
    """The documents' texts, each followed by a newline."""
    chars: CodePoints
    """The same, a code point an item."""
    text_starts: Offsets
    """Where each document starts in `text`, followed by its length."""
    starts: Offsets
    """Where each token starts in `text`."""
    ends: Offsets
    sentence_starts: Offsets
    """The first token of each sentence, followed by the number of tokens."""
    document_starts: Offsets
    """The first sentence of each document, followed by the number of sentences."""

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def document_token_starts(self) -> Offsets:
        """The first token of each document, followed by the number of tokens."""
        return self.sentence_starts[self.document_starts]

    @cached_property
    def document_of(self) -> Offsets:
        """The document that each token is in."""
        return group_of(self.document_token_starts)

    def forms(self) -> list[str]:
        text = self.text
        return [text[start:end] for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True)]
