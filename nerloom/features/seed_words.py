"""The memory paper's seed-list bits: does a word occur in any name that has a given label?"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from nerloom.base.arrays import Bools, Ints, Keys
from nerloom.base.hashing import KeyMap, joined
from nerloom.corpus.document import Document
from nerloom.corpus.name_lists import NameList
from nerloom.features.catalogue import built_in_sources
from nerloom.features.table import Columns, Part, TokenTable, by_column
from nerloom.features.words import CAPITALISED, NO, YES
from nerloom.text.segment import segment


class SeedWords(Part):
    """Gives `seed:LABEL` from name lists, or `seen:LABEL` from the training set's own entities."""

    def __init__(self, columns: Sequence[str], words: KeyMap) -> None:
        self.columns = columns
        self._words = words

    @classmethod
    def from_lists(cls, lists: Sequence[NameList], language: str) -> Self:
        words: dict[str, list[Keys]] = {}
        for each in lists:
            text = "\n".join(each.names)
            # A list in lower case says nothing of how its names are written in text.
            for spelling in (text, text.title()) if text.islower() else (text,):
                table = TokenTable(
                    segment([Document(spelling)], language), by_column(built_in_sources(language))
                )
                words.setdefault(f"seed:{each.label}", []).append(word_keys(table))
        return cls._of({column: np.concatenate(keys) for column, keys in sorted(words.items())})

    @classmethod
    def from_entities(cls, table: TokenTable, spans: Ints, labels: Mapping[str, int], tokens: Bools) -> Self:
        """From the chosen `tokens`. `labels` are those to make a list for, with their numbers in `spans`."""
        keys, words, spans = word_keys(table)[table.words[0]], {}, spans[tokens[spans[:, 0]]]
        for label, number in labels.items():
            runs = [keys[first:end] for first, end, _ in spans[spans[:, 2] == number].tolist()]
            words[f"seen:{label}"] = np.concatenate([keys[:0], *runs])
        return cls._of(words)

    @classmethod
    def _of(cls, words: dict[str, Keys]) -> Self:
        keys = [_in_column(np.unique(each), number) for number, each in enumerate(words.values())]
        return cls(list(words), KeyMap.numbering(np.concatenate(keys)))

    def compute(self, table: TokenTable, column: str) -> Columns:
        found = self._words.get(_in_column(word_keys(table), self.columns.index(column))) >= 0
        return {column: np.where(found, np.uint64(YES), np.uint64(NO))[table.words[0]]}

    def save(self, folder: Path) -> dict[str, Any]:
        self._words.save(folder)
        return {}

    @classmethod
    def load(cls, folder: Path, details: dict[str, Any]) -> Self:
        return cls(details["columns"], KeyMap.load(folder))


def word_keys(table: TokenTable) -> Keys:
    """For each distinct word: its letters, and whether the first is a capital."""
    firsts = table.words[1]
    return joined(table["lower"][firsts], (table["case"][firsts] >= CAPITALISED).astype(np.uint64))


def _in_column(words: Keys, number: int) -> Keys:
    return joined(words, np.full(len(words), number, np.uint64))
