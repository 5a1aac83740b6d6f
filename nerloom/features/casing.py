"""Whether a sentence is cased in a way that the training data says too little about.

A model that learnt from edited text leans on capitals, and fails where they are missing or everywhere.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from nerloom.base.arrays import Bools, CodePoints, Ints, Keys, Offsets, group_of
from nerloom.base.hashing import KeyMap
from nerloom.base.kernels import kernel
from nerloom.features.codings import NO, YES, Coding
from nerloom.features.family import Family
from nerloom.features.table import Columns, Part, TokenTable
from nerloom.features.wording import either
from nerloom.features.words import ALL_CAPITALS, CAPITALISED, LOWER_CASE
from nerloom.text.characters import LOWER, Classes, character_classes

COLUMN = "odd_case"
EDITED, NO_CAPITALS, IN_CAPITALS, TITLE, ROW_OF_NAMES, NO_LETTERS = range(6)
"""A sentence's styles. A title capitalises common words, or many on end. A row of names has signs between."""
_STYLES = NO_LETTERS + 1
_COMMON_WORD, _NAME = 0, 1
_NEARLY_ALWAYS = 0.95
_SHORTEST_ROW = 4
_MOST_NAMES_PER_COMMON_WORD = 8
_FAMILIAR = 0.04
"""The share of the training entities that must stand in sentences of a kind."""


class Casing(Part):
    """A sentence's kind is its style, and whether its document has edited sentences to tell the case by."""

    kind = "casing"
    columns = (COLUMN,)

    def __init__(self, habits: KeyMap, familiar: Bools) -> None:
        self._habits, self._familiar = habits, familiar

    @classmethod
    def learn(cls, table: TokenTable, spans: Ints, labels: Iterable[str], tokens: Bools) -> Self:
        words = pl.DataFrame({name: table[name] for name in ("lower", "case")})
        # After a quotation mark or a colon, any word may have a capital.
        follows_word = (np.roll(table["case"], 1) >= LOWER_CASE) & (table["first_word"] == NO)
        telling = tokens & follows_word & (table["capitals_sentence"] == NO)
        share = pl.col("capitalised")
        is_name = share >= _NEARLY_ALWAYS
        usual = (
            words.filter(pl.Series(telling) & (pl.col("case") >= LOWER_CASE))
            .group_by("lower", maintain_order=True)
            .agg(capitalised=(pl.col("case") >= CAPITALISED).mean())
            .filter(is_name | (share <= 1 - _NEARLY_ALWAYS))
            .select("lower", habit=pl.when(is_name).then(_NAME).otherwise(_COMMON_WORD))
        )
        habits = KeyMap(usual["lower"].to_numpy(writable=True), usual["habit"].to_numpy())
        firsts = spans[tokens[spans[:, 0]], 0]
        kinds = _kinds(table, habits)[group_of(table.tokens.sentence_starts)[firsts]]
        familiar = (np.bincount(kinds, minlength=2 * _STYLES) >= _FAMILIAR * len(firsts)).reshape(2, _STYLES)
        if not len(firsts):
            familiar[:] = np.arange(_STYLES) == EDITED
        # Among edited sentences, a row of names has its capitals for a reason.
        familiar[0, ROW_OF_NAMES] |= familiar[0, EDITED]
        familiar[:, NO_LETTERS] = True
        return cls(habits, familiar.ravel())

    def compute(self, table: TokenTable, column: str) -> Columns:
        starts, keys = table.tokens.sentence_starts, np.where(self._familiar, np.uint64(NO), np.uint64(YES))
        return {COLUMN: keys[_kinds(table, self._habits)].repeat(starts[1:] - starts[:-1])}

    def save(self, folder: Path) -> dict[str, Any]:
        self._habits.save(folder)
        return {"familiar": self._familiar.tolist()}

    @classmethod
    def load(cls, folder: Path, details: dict[str, Any]) -> Self:
        return cls(KeyMap.load(folder), np.array(details["familiar"], np.bool_))


def _kinds(table: TokenTable, habits: KeyMap) -> Offsets:
    tokens, (word_of, firsts) = table.tokens, table.words
    habit = habits.get(table["lower"][firsts])[word_of]
    text = tokens.chars, character_classes(), tokens.starts, tokens.ends
    return _sentence_kinds(table["case"], habit, *text, tokens.sentence_starts, tokens.document_starts)


@kernel
def _sentence_kinds(
    case: Keys,
    habit: Ints,
    chars: CodePoints,
    classes: Classes,
    starts: Offsets,
    ends: Offsets,
    sentence_starts: Offsets,
    document_starts: Offsets,
) -> Offsets:
    """Each sentence's style, plus _STYLES if its document has no edited sentence."""
    kinds = np.empty(len(sentence_starts) - 1, np.int64)
    for sentence in range(len(kinds)):
        lowers = capitalised = acronyms = lower_names = capitalised_common = run = longest_run = 0
        opening, first = 0, sentence_starts[sentence]
        for token in range(first, sentence_starts[sentence + 1]):
            run = run + 1 if case[token] == CAPITALISED else 0
            longest_run = max(longest_run, run)
            is_short = ends[token] - starts[token] == 1  # "I" and "A" have a capital in any style
            if case[token] == LOWER_CASE:
                # Not "1st", nor the "n't" of "Didn't", which are the same in a title.
                if classes[chars[starts[token]]] != LOWER or (opening and ends[token - 1] == starts[token]):
                    continue
                lowers += 1
                lower_names += habit[token] == _NAME and not is_short
            elif case[token] == ALL_CAPITALS:
                acronyms += 1
            elif case[token] == CAPITALISED and opening and not is_short:
                capitalised += 1
                capitalised_common += habit[token] == _COMMON_WORD
            if not opening and case[token] >= LOWER_CASE:
                opening = CAPITALISED if case[token] == CAPITALISED and not is_short else 1
                opening = LOWER_CASE if case[token] == LOWER_CASE else opening
        if not opening:
            style = NO_LETTERS
        elif lower_names > capitalised or (opening == LOWER_CASE and not capitalised and not acronyms):
            style = NO_CAPITALS
        elif not lowers and acronyms > capitalised + (opening == CAPITALISED):
            style = IN_CAPITALS
        elif capitalised_common > max(lowers, capitalised // _MOST_NAMES_PER_COMMON_WORD) or (
            not lowers and longest_run >= _SHORTEST_ROW and 2 * longest_run > capitalised
        ):
            style = TITLE
        else:
            style = ROW_OF_NAMES if not lowers and capitalised + acronyms >= _SHORTEST_ROW - 1 else EDITED
        kinds[sentence] = style
    for document in range(len(document_starts) - 1):
        own = kinds[document_starts[document] : document_starts[document + 1]]
        edited = 0
        for sentence in range(len(own)):
            edited += own[sentence] == EDITED
        if not edited:
            own += _STYLES
    return kinds


FAMILIES = (
    Family(
        COLUMN,
        either("is in a sentence that is cased unlike the training data", "is in a sentence cased as usual"),
        stage="gazetteer",
        needs="annotations",
        uncased=None,
        coding=Coding.FLAG,
        part=Casing,
        learn=Casing.learn,
    ),
)
