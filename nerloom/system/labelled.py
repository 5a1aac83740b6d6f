"""A token table with what is known of its entities."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from nerloom.base.arrays import Bools, Ints
from nerloom.corpus.document import Document
from nerloom.corpus.nesting import layers_of
from nerloom.features.table import TokenTable
from nerloom.text.segment import token_spans

SPANS, _INNER, _OPEN = "spans.npy", "inner-spans-{}.npy", "open-labels.npy"


@dataclass(frozen=True)
class Labelled:
    table: TokenTable
    spans: Ints
    """The outermost entities, as rows of (first token, end token, label)."""
    sentences: Bools | None = None
    """Those to learn from, if not all."""
    tokens: Bools | None = None
    """For learners that judge each row alone: the tokens to keep, all within the chosen sentences."""
    inner: tuple[Ints, ...] = ()
    """The further layers. Where there is none, a layer has the outermost entities."""
    open_labels: Bools | None = None
    """(documents, labels): where unmarked text may hold names."""

    @classmethod
    def of(cls, table: TokenTable, documents: Sequence[Document], labels: Sequence[str], layers: int) -> Self:
        rows = list(map(tuple, token_spans(documents, table.tokens, labels).tolist()))
        outer, *inner = (np.array(each, np.int32).reshape(-1, 3) for each in layers_of(rows, layers))
        open_labels = None
        if any(each.covers is not None for each in documents):
            covers = (labels if each.covers is None else each.covers for each in documents)
            open_labels = np.array([[label not in own for label in labels] for own in covers], np.bool_)
        return cls(table, outer, inner=tuple(inner), open_labels=open_labels)

    def layer(self, number: int) -> Ints:
        return self.inner[number - 1] if 0 < number <= len(self.inner) else self.spans

    def save(self, folder: Path) -> None:
        """The entities, and not the table."""
        np.save(folder / SPANS, self.spans)
        for number, spans in enumerate(self.inner, 1):
            np.save(folder / _INNER.format(number), spans)
        if self.open_labels is not None:
            np.save(folder / _OPEN, self.open_labels)

    @classmethod
    def load(cls, folder: Path, table: TokenTable) -> Self:
        inner = tuple(map(np.load, sorted(folder.glob(_INNER.format("*")))))
        open_labels = np.load(folder / _OPEN) if (folder / _OPEN).exists() else None
        return cls(table, np.load(folder / SPANS), inner=inner, open_labels=open_labels)
