"""Features in words. Columns hold keys, so a feature is told from its template and the tokens it reads."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from nerloom.corpus.source import quoted
from nerloom.features.codings import YES
from nerloom.features.table import TokenTable


@dataclass(frozen=True)
class Sentence:
    """The tokens of a table from `first` to `end`. Its methods count tokens from its own start."""

    table: TokenTable
    first: int
    end: int
    labels: tuple[str, ...]
    unit: str
    """What a token is: a word, or a character."""

    def __len__(self) -> int:
        return self.end - self.first

    def text(self, first: int, end: int) -> str:
        tokens = self.table.tokens
        return tokens.text[tokens.starts[self.first + first] : tokens.ends[self.first + end - 1]]


@dataclass(frozen=True)
class Reading:
    """One column, read at an offset from a token."""

    sentence: Sentence
    column: str
    focus: int
    offset: int

    def in_words(self, wording: Wording) -> str:
        if not 0 <= self.at < len(self.sentence):
            return f"there is no {self.it.removeprefix('the ')}"
        return wording.format_map(self) if isinstance(wording, str) else wording(self)

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    @property
    def at(self) -> int:
        return self.focus + self.offset

    @property
    def it(self) -> str:
        """The token that is read, such as: the word before "Siemens"."""
        focus, distance = quoted(self.sentence.text(self.focus, self.focus + 1)), abs(self.offset)
        side = "after" if self.offset > 0 else "before"
        how_far = f"{distance} " if distance > 1 else ""
        return f"the {self.sentence.unit} {how_far}{side} {focus}" if distance else focus

    @property
    def form(self) -> str:
        return self.sentence.text(self.at, self.at + 1)

    @property
    def member(self) -> str:
        """The list, label or system that the column is about."""
        return self.column.partition(":")[2]

    @property
    def key(self) -> int:
        return int(self.sentence.table[self.column][self.sentence.first + self.at])

    @property
    def place(self) -> str:
        """For a column that holds a token's place in a run of tokens."""
        return ("is inside", "starts", "ends", "is")[self.key - 1]

    @property
    def label(self) -> str:
        """For a column that holds label n as n + 2."""
        return self.sentence.labels[self.key - 2]


Wording = str | Callable[[Reading], str]
"""A string, in which a name in braces is a property of the reading, or a function that gives the words."""


def either(yes: str, no: str) -> Wording:
    """For a flag: what to say of the token if it is set, and if not."""
    return lambda reading: reading.in_words("{it} " + (yes if reading.key == YES else no))
