"""Word vectors as columns: the vector itself, its clusters, and how often the word is capitalised."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import Ints, Keys, Offsets
from nerloom.base.hashing import KeyMap
from nerloom.features.table import Columns, Part, TokenTable
from nerloom.features.vectors import CLUSTER_COUNTS, VectorSettings, learn_vectors
from nerloom.features.words import CAPITALISED, LOWER_CASE, NO
from nerloom.learners.base import Dense

_CLASSES = ("case_ratio", *(f"cluster:{count}" for count in CLUSTER_COUNTS))
_UNKNOWN = 1
Tables = Callable[[], Iterable[TokenTable]]


class Embedding(Part):
    """Words are told apart without their case, which makes headlines no different from other text."""

    columns = ("vector", *_CLASSES)

    def __init__(self, rows: KeyMap, vectors: NDArray[np.int8], scale: float, classes: Ints) -> None:
        """`classes` is (_CLASSES, words + 1). An unknown word's row is -1, which picks its last column."""
        self._rows, self._vectors, self._scale, self._classes = rows, vectors, scale, classes

    @classmethod
    def learn(cls, tables: Tables, settings: VectorSettings, seed: int) -> Self | None:
        def batches() -> Iterator[tuple[Keys, Offsets]]:
            return ((table["lower"], table.tokens.sentence_starts) for table in tables())

        if (learnt := learn_vectors(batches, settings, seed=seed)) is None:
            return None
        rows = KeyMap.numbering(learnt.keys)
        classes = np.full((len(_CLASSES), len(learnt.keys) + 1), _UNKNOWN, np.int32)
        classes[0, :-1] = _case_ratios(tables, rows, len(learnt.keys))
        classes[1:, :-1] = learnt.clusters.T + _UNKNOWN + 1
        return cls(rows, learnt.table, learnt.scale, classes)

    def compute(self, table: TokenTable, column: str) -> Columns:
        rows = self._rows.get(table["lower"])
        classes = self._classes.take(rows, axis=1).astype(np.uint64)
        vectors = Dense(self._vectors, self._scale, rows)
        return {"vector": vectors, **dict(zip(_CLASSES, classes, strict=True))}

    def save(self, folder: Path) -> dict[str, Any]:
        self._rows.save(folder)
        np.save(folder / "vectors.npy", self._vectors)
        np.save(folder / "classes.npy", self._classes)
        return {"scale": self._scale}

    @classmethod
    def load(cls, folder: Path, details: dict[str, Any]) -> Self:
        vectors, classes = np.load(folder / "vectors.npy"), np.load(folder / "classes.npy")
        return cls(KeyMap.load(folder), vectors, details["scale"], classes)


def _case_ratios(tables: Tables, rows: KeyMap, words: int) -> Ints:
    """Each word's ratio of capitalised to lower-case mentions in mid-sentence, in seven steps."""
    capitalised, lower = np.zeros((2, words + 1))
    for table in tables():
        row, case = rows.get(table["lower"]), table["case"]
        telling = (table["first_word"] == NO) & (table["capitals_sentence"] == NO)
        np.add.at(capitalised, row[telling & (case >= CAPITALISED)], 1)
        np.add.at(lower, row[telling & (case == LOWER_CASE)], 1)
    steps = np.rint(np.log2((capitalised + 0.5) / (lower + 0.5)) / 1.5).clip(-3, 3)
    return (steps[:-1] + 4 + _UNKNOWN).astype(np.int32)
