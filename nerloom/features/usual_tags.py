"""The training set as a name list: how it most often tags each word.

A weight for the word itself is learnt from that word's mentions alone. This column's weights are shared
by all words, so one mention of a name is enough, and a word that training never saw is marked as such.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from nerloom.base.arrays import Bools, Ints, Keys
from nerloom.base.hashing import KeyMap
from nerloom.corpus.schemes import TagScheme
from nerloom.features.family import Family
from nerloom.features.seed_words import word_keys
from nerloom.features.table import Columns, Part, TokenTable
from nerloom.features.wording import Reading

UNKNOWN = 1
"""The key of a word that training does not have. BIOES tag n is n + 2."""


class UsualTags(Part):
    kind = "usual_tags"
    columns: Sequence[str] = ("usual_tag",)

    def __init__(self, tags: KeyMap) -> None:
        self._tags = tags

    @staticmethod
    def _words(table: TokenTable) -> Keys:
        return word_keys(table)

    @classmethod
    def learn(cls, table: TokenTable, spans: Ints, labels: Iterable[str], tokens: Bools) -> Self:
        """From the chosen `tokens`. Of equally common tags, the earlier in the scheme wins."""
        tags = TagScheme("BIOES", tuple(labels)).encode(spans, table.tokens.sentence_starts)
        usual = (
            pl.DataFrame({"word": cls._words(table)[table.words[0]], "tag": tags})
            .filter(tokens)
            .group_by("word", "tag", maintain_order=True)
            .len()
            .group_by("word", maintain_order=True)
            .agg(pl.col("tag").filter(pl.col("len") == pl.col("len").max()).min())
        )
        return cls(KeyMap(usual["word"].to_numpy(writable=True), usual["tag"].to_numpy()))

    def compute(self, table: TokenTable, column: str) -> Columns:
        return {column: (self._tags.get(self._words(table)) + UNKNOWN + 1).astype(np.uint64)[table.words[0]]}

    def save(self, folder: Path) -> dict[str, Any]:
        self._tags.save(folder)
        return {}

    @classmethod
    def load(cls, folder: Path, details: dict[str, Any]) -> Self:
        return cls(KeyMap.load(folder))


class PlainUsualTags(UsualTags):
    """The same, whatever a word's case."""

    kind = "plain_usual_tags"
    columns = ("plain_usual_tag",)

    @staticmethod
    def _words(table: TokenTable) -> Keys:
        return table["lower"][table.words[1]]


def _in_words(reading: Reading) -> str:
    if reading.key == UNKNOWN:
        return f"{reading.it} is not in the training data"
    tag = TagScheme("BIOES", reading.sentence.labels).tags[reading.key - UNKNOWN - 1]
    return f"{reading.it} is most often tagged {tag} in the training data"


_family = partial(Family, wording=_in_words, stage="gazetteer", needs="annotations")
FAMILIES = (
    _family("usual_tag", part=UsualTags, learn=UsualTags.learn, uncased="plain_usual_tag"),
    _family("plain_usual_tag", part=PlainUsualTags, learn=PlainUsualTags.learn),
)
