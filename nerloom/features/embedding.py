"""Word vectors as columns: the vector itself, its clusters, and how often the word is capitalised."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np

from nerloom.arrays import Ints, Keys, Offsets
from nerloom.features.table import Columns, Part, TokenTable
from nerloom.features.vectors import CLUSTER_COUNTS, VectorSettings, WordVectors, learn_vectors
from nerloom.features.words import CAPITALISED, LOWER_CASE, YES
from nerloom.hashing import KeyMap
from nerloom.learners.base import Dense

_ARRAYS = ("keys", "counts", "table", "clusters")
_CLUSTERS = tuple(f"cluster:{count}" for count in CLUSTER_COUNTS)
_ONLY_LOWER, _ONLY_CAPITALISED = 1 + (1 << LOWER_CASE), 1 + (1 << CAPITALISED)  # values of `case_elsewhere`


class Embedding(Part):
    columns = ("vector", "case_ratio", *_CLUSTERS)

    def __init__(self, vectors: WordVectors, unit: str) -> None:
        self._vectors, self._unit = vectors, unit
        self._rows = KeyMap.numbering(vectors.keys)
        # An unknown word's row is -1, which picks the last entry of these.
        self._counts = np.append(vectors.counts, 0)
        self._clusters = np.vstack([vectors.clusters + 2, np.ones(len(_CLUSTERS), np.int32)]).astype(
            np.uint64
        )

    @classmethod
    def learn(
        cls, tables: Callable[[], Iterable[TokenTable]], unit: str, settings: VectorSettings, seed: int
    ) -> Self | None:
        """`unit` is the column whose values get vectors: `cased`, or `word` for Chinese words."""

        def batches() -> Iterator[tuple[Keys, Offsets]]:
            return (_units(table, unit) for table in tables())

        vectors = learn_vectors(batches, settings, seed=seed)
        return cls(vectors, unit) if vectors else None

    def compute(self, table: TokenTable, column: str) -> Columns:
        words, firsts = table.words
        title, lower = self._rows.get(table["title"][firsts]), self._rows.get(table["lower"][firsts])
        titles, lowers = self._counts[title], self._counts[lower]
        ratio = np.clip(np.rint(np.log2((titles + 0.5) / (lowers + 0.5)) / 1.5), -3, 3) + 5
        ratio[titles + lowers == 0] = 1
        if self._unit == "cased":
            rows = self._rows_as_usually_cased(table, title, lower, np.where(titles > lowers, title, lower))
        else:
            rows = self._rows.get(table[self._unit])
        return {
            "vector": Dense(self._vectors.table, self._vectors.scale, rows),
            "case_ratio": ratio.astype(np.uint64)[words],
            **dict(zip(_CLUSTERS, self._clusters.take(rows, axis=0).T, strict=True)),
        }

    def _rows_as_usually_cased(self, table: TokenTable, title: Ints, lower: Ints, usual: Ints) -> Ints:
        """A word of a headline is looked up as its document cases it, or else as the raw text mostly does."""
        words, firsts = table.words
        as_written = self._rows.get(table["cased"][firsts])
        rows = np.where(as_written >= 0, as_written, usual)[words]
        if len(shouted := np.flatnonzero(table["capitals_sentence"] == YES)):
            word, elsewhere = words[shouted], table["case_elsewhere"][shouted]
            commonest = np.where(
                self._counts[as_written[word]] > self._counts[usual[word]], rows[shouted], usual[word]
            )
            recased = np.select(
                [elsewhere == _ONLY_LOWER, elsewhere == _ONLY_CAPITALISED], [lower[word], title[word]], -1
            )
            rows[shouted] = np.where(recased >= 0, recased, commonest)
        return rows

    def save(self, folder: Path) -> dict[str, Any]:
        for name in _ARRAYS:
            np.save(folder / f"{name}.npy", getattr(self._vectors, name))
        return {"scale": self._vectors.scale, "unit": self._unit}

    @classmethod
    def load(cls, folder: Path, details: dict[str, Any]) -> Self:
        arrays = {name: np.load(folder / f"{name}.npy") for name in _ARRAYS}
        return cls(WordVectors(**arrays, scale=details["scale"]), details["unit"])


def _units(table: TokenTable, unit: str) -> tuple[Keys, Offsets]:
    if unit == "cased":
        return table[unit], table.tokens.sentence_starts
    firsts = np.flatnonzero(table["word_position"] % 2 == 0)
    return table[unit][firsts], np.searchsorted(firsts, table.tokens.sentence_starts)
