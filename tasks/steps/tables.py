"""References to a split's token table, which several stages each add columns to."""

from dataclasses import dataclass, replace
from typing import Self

from nerloom.features.encoder.part import StoredStates
from nerloom.features.table import ColumnMaker, TokenTable
from nerloom.features.table_files import StoredColumns, load_tokens
from nerloom.model.parts import load_part, makers_for
from nerloom.system import Labelled, SystemSpec
from storage.checkpoints import Checkpoint


@dataclass(frozen=True)
class TableFiles:
    language: str
    tokens: Checkpoint
    """Holds the tokens, any columns made with them and, where there are labels, their spans."""
    columns: tuple[Checkpoint, ...] = ()
    parts: tuple[Checkpoint, ...] = ()
    """They make the columns that are not stored."""
    bases: tuple[SystemSpec, ...] = ()
    """Systems whose tags are among the stored columns."""

    def with_columns(self, *stored: Checkpoint | None) -> Self:
        return replace(self, columns=(*self.columns, *filter(None, stored)))

    def open(self, *loaded: ColumnMaker) -> TokenTable:
        parts = [load_part(part.path) for part in self.parts]
        stored = [StoredColumns(checkpoint.path) for checkpoint in (self.tokens, *self.columns)]
        states = [StoredStates(checkpoint.path) for checkpoint in self.columns]
        sources = [*loaded, *parts, *(base.mentions for base in self.bases), *stored, *states]
        return TokenTable(load_tokens(self.tokens.path), makers_for(self.language, sources))

    def labelled(self, *loaded: ColumnMaker) -> Labelled:
        return Labelled.load(self.tokens.path, self.open(*loaded))
