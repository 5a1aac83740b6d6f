"""The token table: columns of keys, each made when it is first asked for, in training as in tagging."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np

from nerloom.base.arrays import Bools, Ints, Keys, Offsets, group_of
from nerloom.base.hashing import hash_slices, intern
from nerloom.corpus.document import Document
from nerloom.learners.base import Dense
from nerloom.text.tokens import Tokens

Columns = Mapping[str, Keys | Dense]


class Source(Protocol):
    """Something that makes columns. A column holds a key a token, with MISSING for "does not apply"."""

    @property
    def columns(self) -> Sequence[str]: ...

    def compute(self, table: "TokenTable", column: str) -> Columns:
        """`column`, and any others that come for free with it."""


@dataclass(frozen=True)
class Derived:
    """A source that needs nothing but the table."""

    columns: Sequence[str]
    function: Callable[["TokenTable"], Columns]

    def compute(self, table: "TokenTable", column: str) -> Columns:
        return self.function(table)


class Part(ABC):
    """A source that was learnt or built from data, and so is stored in a model."""

    columns: Sequence[str]
    needs: Sequence[str] = ()
    """The columns that it reads, where another part may be the one that makes them."""

    @abstractmethod
    def compute(self, table: "TokenTable", column: str) -> Columns: ...

    @abstractmethod
    def save(self, folder: Path) -> dict[str, Any]:
        """Write the arrays, and return the rest as JSON values."""

    @classmethod
    @abstractmethod
    def load(cls, folder: Path, details: dict[str, Any]) -> Self: ...


def by_column(sources: Iterable[Source]) -> dict[str, Source]:
    """Who makes each column; a later source wins."""
    return {column: source for source in sources for column in source.columns}


def out_of_fold(learn: Callable[[Bools], Part], table: "TokenTable", folds: int) -> dict[str, Keys]:
    """The columns of a part that `learn` makes from chosen tokens, each fold's from the other folds.

    Otherwise the part would know every training entity, and the learner would trust it blindly. A fold
    is one run of sentences, which keeps documents together even where the file does not mark them.
    """
    sentence_of = group_of(table.tokens.sentence_starts)
    fold_of = sentence_of * folds // (sentence_of[-1] + 1)
    columns: dict[str, Keys] = {}
    for fold in np.unique(fold_of):
        part = learn(fold_of != fold)
        for column in part.columns:
            keys: Any = part.compute(table, column)[column]
            columns[column] = np.where(fold_of == fold, keys, columns.get(column, keys))
    return columns


class TokenTable:
    def __init__(
        self, tokens: Tokens, sources: Mapping[str, Source], documents: Sequence[Document] = ()
    ) -> None:
        self.tokens = tokens
        self.sources = sources
        self.documents = documents
        self.made: dict[str, Any] = {}
        self.encoded: dict[Hashable, Ints] = {}
        """Feature matrices, for systems with the same vocabulary to share."""

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, column: str) -> Keys:
        if column not in self.made:
            self.made = {**self.sources[column].compute(self, column), **self.made}
        return self.made[column]

    def dense(self, column: str) -> Dense:
        block: Any = self[column]
        return block

    @cached_property
    def words(self) -> tuple[Ints, Offsets]:
        """Each token's distinct word, and each distinct word's first token."""
        return intern(hash_slices(self.tokens.chars, self.tokens.starts, self.tokens.ends))

    @cached_property
    def lone_sentences(self) -> Bools:
        """For each sentence, whether it is the only one in its document."""
        sizes = np.diff(self.tokens.document_starts)
        return np.repeat(sizes == 1, sizes)
