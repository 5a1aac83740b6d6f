"""Word vectors as columns: the vector itself, its clusters, and how often the word is capitalised."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nerloom.base.arrays import Ints, Keys, Offsets
from nerloom.base.hashing import KeyMap
from nerloom.features.codings import NO
from nerloom.features.family import Family
from nerloom.features.table import Columns, Part, TokenTable
from nerloom.features.vectors import CLUSTER_COUNTS, VectorSettings, learn_vectors
from nerloom.features.wording import Reading
from nerloom.features.words import CAPITALISED, LOWER_CASE
from nerloom.learners.base import Dense

_CLASSES = ("case_ratio", *(f"cluster:{count}" for count in CLUSTER_COUNTS))
_UNKNOWN = 1
_CASED_BOTH_WAYS = 5  # the middle of the seven steps that follow _UNKNOWN
Tables = Callable[[], Iterable[TokenTable]]


class Embedding(Part):
    """Words are told apart without their case, which makes headlines no different from other text."""

    kind = "embedding"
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
    telling = (pl.col("first_word") == NO) & (pl.col("capitals_sentence") == NO) & (pl.col("row") >= 0)
    mentions = {"capitalised": pl.col("case") >= CAPITALISED, "lower": pl.col("case") == LOWER_CASE}
    counts = pl.DataFrame({"row": np.arange(words, dtype=np.int32)}).with_columns(
        pl.lit(0, pl.Int64).alias(name) for name in mentions
    )
    for table in tables():
        columns = {name: table[name] for name in ("case", "first_word", "capitals_sentence")}
        tokens = pl.DataFrame({"row": rows.get(table["lower"]), **columns}).filter(telling)
        found = pl.concat([counts, tokens.select("row", **mentions)], how="vertical_relaxed")
        counts = found.group_by("row").sum()
    ratio = (pl.col("capitalised") + 0.5) / (pl.col("lower") + 0.5)
    steps = (ratio.log(2) / 1.5).round().clip(-3, 3) + _CASED_BOTH_WAYS
    return counts.sort("row").select(steps.cast(pl.Int32)).to_series().to_numpy()


def _case_ratio_in_words(reading: Reading) -> str:
    mostly = "mostly in lower case" if reading.key < _CASED_BOTH_WAYS else "mostly capitalised"
    how = {_UNKNOWN: "rare", _CASED_BOTH_WAYS: "cased both ways"}.get(reading.key, mostly)
    return f"{reading.it} is {how} in the raw text"


_family = partial(Family, needs="raw_text", part=Embedding)
FAMILIES = (
    _family("vector", "the word vectors at and around {it}", stage="embed", dense=True),
    _family("cluster", "the words that raw text uses like {it}"),
    _family("case_ratio", _case_ratio_in_words),
)
