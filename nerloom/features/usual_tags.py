"""The training set as a name list: how it most often tags each word.

A weight for the word itself is learnt from that word's mentions alone. This column's weights are shared
by all words, so one mention of a name is enough, and a word that training never saw is marked as such.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np

from nerloom.base.arrays import Bools, Ints
from nerloom.base.hashing import KeyMap, intern
from nerloom.corpus.schemes import TagScheme
from nerloom.features.seed_words import word_keys
from nerloom.features.table import Columns, Part, TokenTable

COLUMN = "usual_tag"
UNKNOWN = 1
"""The key of a word that training does not have. BIOES tag n is n + 2."""


class UsualTags(Part):
    columns = (COLUMN,)

    def __init__(self, tags: KeyMap) -> None:
        self._tags = tags

    @classmethod
    def learn(cls, table: TokenTable, spans: Ints, labels: Iterable[str], tokens: Bools) -> Self:
        """From the chosen `tokens`. Of equally common tags, the earlier in the scheme wins."""
        scheme = TagScheme("BIOES", tuple(labels))
        keys = word_keys(table)[table.words[0][tokens]]
        words, firsts = intern(keys)
        tags = scheme.encode(spans, table.tokens.sentence_starts)[tokens]
        pairs, counts = np.unique(words.astype(np.int64) * len(scheme) + tags, return_counts=True)
        word, tag = np.divmod(pairs[np.argsort(-counts, kind="stable")], len(scheme))
        return cls(KeyMap(keys[firsts], tag[np.unique(word, return_index=True)[1]]))

    def compute(self, table: TokenTable, column: str) -> Columns:
        return {COLUMN: (self._tags.get(word_keys(table)) + UNKNOWN + 1).astype(np.uint64)[table.words[0]]}

    def save(self, folder: Path) -> dict[str, Any]:
        self._tags.save(folder)
        return {}

    @classmethod
    def load(cls, folder: Path, details: dict[str, Any]) -> Self:
        return cls(KeyMap.load(folder))
