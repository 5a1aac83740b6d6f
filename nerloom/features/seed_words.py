"""The memory paper's seed-list bits: does a word occur in any name that has a given label?"""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from nerloom.base.arrays import Bools, Ints, Keys
from nerloom.base.hashing import KeyMap, joined
from nerloom.corpus.document import Document
from nerloom.corpus.name_lists import NameList
from nerloom.features.codings import NO, YES, Coding
from nerloom.features.family import Family
from nerloom.features.table import Columns, Part, TokenTable, by_column
from nerloom.features.wording import either
from nerloom.features.words import CAPITALISED, MAKERS
from nerloom.text.segment import segment


class SeedWords(Part):
    """Gives `seed:LABEL` from name lists, or `seen:LABEL` from the training set's own entities."""

    kind = "seed_words"

    def __init__(self, columns: Sequence[str], words: KeyMap) -> None:
        self.columns = columns
        self._words = words

    @classmethod
    def from_lists(cls, lists: Sequence[NameList], language: str) -> Self:
        labels, found = sorted({each.label for each in lists}), []
        for each in lists:
            text = "\n".join(each.names)
            # A list in lower case says nothing of how its names are written in text.
            for spelling in (text, text.title()) if text.islower() else (text,):
                table = TokenTable(segment([Document(spelling)], language), by_column(MAKERS))
                found.append(
                    pl.DataFrame({"word": word_keys(table)}).with_columns(column=labels.index(each.label))
                )
        return cls._of([f"seed:{label}" for label in labels], pl.concat(found))

    @classmethod
    def from_entities(cls, table: TokenTable, spans: Ints, labels: Mapping[str, int], tokens: Bools) -> Self:
        """From the chosen `tokens`. `labels` are those to make a list for, with their numbers in `spans`."""
        entities = pl.DataFrame(spans[tokens[spans[:, 0]]], ["first", "end", "label"], orient="row")
        column = pl.col("label").replace_strict(list(labels.values()), list(range(len(labels))))
        found = (
            entities.filter(pl.col("label").is_in(list(labels.values())))
            .select(column=column, token=pl.int_ranges("first", "end"))
            .explode("token")
            .with_columns(word=pl.lit(pl.Series(word_keys(table)[table.words[0]])).gather("token"))
        )
        return cls._of([f"seen:{label}" for label in labels], found)

    @classmethod
    def _of(cls, columns: list[str], found: pl.DataFrame) -> Self:
        """`found` has a row for each `word` of a name, with the number of its `column`."""
        pairs = found.select("column", "word").cast(pl.UInt64).unique().sort("column", "word")
        words, numbers = (pairs[name].to_numpy(writable=True) for name in ("word", "column"))
        return cls(columns, KeyMap.numbering(joined(words, numbers)))

    def compute(self, table: TokenTable, column: str) -> Columns:
        words = word_keys(table)
        found = self._words.get(joined(words, np.full_like(words, self.columns.index(column)))) >= 0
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


_family = partial(Family, stage="gazetteer", coding=Coding.FLAG, part=SeedWords, uncased=None)
FAMILIES = (
    _family(
        "seed",
        either("occurs in a name listed as {member}", "occurs in no name listed as {member}"),
        needs="name_lists",
    ),
    # As in the paper, a label that has no list gets one from the training set.
    _family(
        "seen",
        either("occurs in a training {member}", "occurs in no training {member}"),
        needs="annotations",
        learn=SeedWords.from_entities,
        unlisted_labels_only=True,
    ),
)
