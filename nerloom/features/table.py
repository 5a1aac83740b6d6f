"""The token table: columns of keys, each made when it is first asked for, in training as in tagging."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from nerloom.base.arrays import Bools, Ints, Keys, Offsets, group_of, offsets_of, select_groups
from nerloom.base.hashing import hash_slices, intern
from nerloom.corpus.document import Document
from nerloom.corpus.splits import Folds
from nerloom.learners.base import Dense
from nerloom.text.tokens import Tokens

Columns = Mapping[str, Keys | Dense]


class ColumnMaker(Protocol):
    """A column holds one key for each token, with MISSING for "does not apply", or else is dense."""

    @property
    def columns(self) -> Sequence[str]: ...

    def compute(self, table: TokenTable, column: str) -> Columns:
        """`column`, and any others that come for free with it."""


@dataclass(frozen=True)
class Derived:
    """A maker that needs nothing but the table."""

    columns: Sequence[str]
    function: Callable[[TokenTable], Columns]

    def compute(self, table: TokenTable, column: str) -> Columns:
        return self.function(table)


class Stored(ABC):
    """A maker that reads a whole table's columns from files, and so cannot make them for other tokens."""

    columns: Sequence[str]

    @abstractmethod
    def compute(self, table: TokenTable, column: str) -> Columns: ...


class Part(ABC):
    """A maker that was learnt or built from data, and so is kept in a model."""

    kind: ClassVar[str]
    """What a model's files call it."""
    columns: Sequence[str]
    needs: Sequence[str] = ()
    """The columns that it reads, where another part may be the one that makes them."""

    @abstractmethod
    def compute(self, table: TokenTable, column: str) -> Columns: ...

    @abstractmethod
    def save(self, folder: Path) -> dict[str, Any]:
        """Write the arrays, and return the rest as JSON values."""

    @classmethod
    @abstractmethod
    def load(cls, folder: Path, details: dict[str, Any]) -> Self: ...

    def prepare(self) -> None:  # noqa: B027
        """Read what `load` put off, since a tagger must outlive its folder."""


def by_column(makers: Iterable[ColumnMaker]) -> dict[str, ColumnMaker]:
    """Who makes each column; a later maker wins."""
    return {column: maker for maker in makers for column in maker.columns}


def out_of_fold(learn: Callable[[Bools], Part], table: TokenTable, folds: Folds) -> dict[str, Keys]:
    """The columns of a part that `learn` makes from chosen tokens, each fold's from the other folds.

    Otherwise the part would know every training entity, and the learner would trust it blindly.
    """
    fold_of = folds.of(table.tokens)[group_of(table.tokens.sentence_starts)]
    columns: dict[str, Keys] = {}
    for fold in np.unique(fold_of):
        part = learn(fold_of != fold)
        for column in part.columns:
            keys: Any = part.compute(table, column)[column]
            columns[column] = np.where(fold_of == fold, keys, columns.get(column, keys))
    return columns


class TokenTable:
    def __init__(
        self, tokens: Tokens, makers: Mapping[str, ColumnMaker], documents: Sequence[Document] = ()
    ) -> None:
        self.tokens = tokens
        self.makers = makers
        self.documents = documents
        self.made: dict[str, Any] = {}
        self.encoded: dict[Hashable, Ints] = {}
        """Feature matrices, for systems with the same vocabulary to share."""

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, column: str) -> Keys:
        if column not in self.made:
            self.made = {**self._compute(column), **self.made}
        return self.made[column]

    def dense(self, column: str) -> Dense:
        block: Any = self[column]
        return block

    def of_documents(self, chosen: Bools) -> TokenTable:
        """A table in which the other documents have no tokens, so that no column is computed for them."""
        return self if chosen.all() else _Excerpt(self, chosen)

    def _compute(self, column: str) -> Columns:
        return self.makers[column].compute(self, column)

    @cached_property
    def word_hashes(self) -> Keys:
        return hash_slices(self.tokens.chars, self.tokens.starts, self.tokens.ends)

    @cached_property
    def words(self) -> tuple[Ints, Offsets]:
        """Each token's distinct word, and each distinct word's first token."""
        return intern(self.word_hashes)


class _Excerpt(TokenTable):
    """No column looks beyond a token's document, so those that the whole table has already can be cut."""

    def __init__(self, whole: TokenTable, documents: Bools) -> None:
        tokens = whole.tokens
        sentences, _ = select_groups(tokens.document_starts, documents)
        rows, sentence_starts = select_groups(tokens.sentence_starts, sentences)
        excerpt = replace(
            tokens,
            starts=tokens.starts[rows],
            ends=tokens.ends[rows],
            sentence_starts=sentence_starts,
            document_starts=offsets_of(np.diff(tokens.document_starts) * documents),
        )
        super().__init__(excerpt, whole.makers, whole.documents)
        self._whole, self._rows = whole, rows

    def _compute(self, column: str) -> Columns:
        if column not in self._whole.made and not isinstance(self.makers[column], Stored):
            return super()._compute(column)
        whole: Any = self._whole[column]
        is_dense = isinstance(whole, Dense)
        return {column: replace(whole, rows=whole.rows[self._rows]) if is_dense else whole[self._rows]}
