"""Runs polars expressions over distinct words, in training and in tagging, and remembers the results."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from threading import Lock

import numpy as np
import polars as pl

from nerloom.base.arrays import CodePoints, Keys, Offsets, code_points
from nerloom.base.hashing import EMPTY_KEY, intern, mix
from nerloom.base.kernels import kernel
from nerloom.features.codings import CLASS_LETTERS, SEPARATOR, keys_in_text, storable
from nerloom.features.family import Family
from nerloom.features.table import Columns, TokenTable
from nerloom.text.characters import CLASS_COUNT, DIGIT, MARK, Classes, character_classes, folded
from nerloom.text.tokens import Tokens

# The three spellings of a word that an expression may read. The last two come from our own character
# tables, since stored models depend on them, and polars' idea of a capital changes with its Unicode.
FORM = pl.col("form")
PLAIN = pl.col("plain")
"""Without capitals, and with every digit as 0."""
CLASSES = pl.col("classes")
"""A letter for each character's class, so that "Rolls-2" is "Xxxxx-0"."""
MARK_LETTER = "M"

REMEMBERED_WORDS = 1 << 15
_SPELLINGS = ("form", "plain", "classes")
_FORM, _PLAIN, _CLASSES = range(len(_SPELLINGS))
_LETTER_OF = np.array(
    [ord((CLASS_LETTERS | {MARK: MARK_LETTER}).get(kind, "\0")) for kind in range(CLASS_COUNT)]
)
_AS_WRITTEN = pl.QueryOptFlags.none()  # optimising costs more than running, on a few words

_remembering = Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_remembering.acquire, after_in_parent=_remembering.release, after_in_child=_remembering.release
    )


class WordAttributes:
    """Makes columns from one spelling of each word. Only new spellings go through the expressions.

    The memory has a fixed size. It holds a spelling's keys, and not its letters, in the row that its
    hash picks, until another takes that row.
    """

    def __init__(self, attributes: Sequence[tuple[Family, pl.Expr]]) -> None:
        """The expressions all read the same spelling, and give a value for each word, never a null."""
        self.families = [replace(each, strings=partial(values_of, value)) for each, value in attributes]
        self.columns = [each.name for each in self.families]
        self._codings = np.array([each.coding for each in self.families], np.int64)
        self._rows = pl.concat_str([value for _, value in attributes], separator=SEPARATOR)
        self._spelling = _spelling_read_by(self._rows)

    def compute(self, table: TokenTable, column: str) -> Columns:
        word_of, firsts = table.words
        hashes = _hash_spellings(*_letters(table.tokens, self._spelling), firsts)
        spelling_of, distinct = intern(hashes)
        hashes, memory = hashes[distinct], self._memory
        with _remembering:
            keys, new = _recall(hashes, *memory)
        if len(new):
            found = self._keys(_frame(table.tokens, self._spelling, firsts[distinct[new]]))
            with _remembering:
                _remember(found, new, hashes, keys, *memory)
        return dict(zip(self.columns, keys.take(spelling_of.take(word_of), axis=1), strict=True))

    @cached_property
    def _memory(self) -> tuple[Keys, Keys]:
        return np.zeros(REMEMBERED_WORDS, np.uint64), np.zeros(
            (REMEMBERED_WORDS, len(self.columns)), np.uint64
        )

    @cached_property
    def _query(self) -> list[pl.Expr]:
        """All values as one string, which is quick to hand over, and then padding.

        polars stays on the calling thread if it has no more threads than expressions. That saves waking
        them, and in a forked process, which lacks them, it saves waiting for ever.
        """
        padding = (pl.lit(True).alias(str(number)) for number in range(1, pl.thread_pool_size()))
        return [self._rows.str.join(SEPARATOR), *padding]

    def _keys(self, words: pl.DataFrame) -> Keys:
        text = words.lazy().select_seq(self._query).collect(engine="in-memory", optimizations=_AS_WRITTEN)
        return keys_in_text(code_points(text.row(0)[0]), self._codings, len(words))


def values_of(expression: pl.Expr, table: TokenTable) -> pl.Series:
    """The expression's readable value for each token."""
    word_of, firsts = table.words
    words = _frame(table.tokens, _spelling_read_by(expression), firsts)
    return words.select(expression).to_series().gather(word_of)


def _spelling_read_by(expression: pl.Expr) -> int:
    if len(names := set(expression.meta.root_names())) != 1:
        raise ValueError(f"A group of word attributes reads one spelling, but this reads {sorted(names)}.")
    return _SPELLINGS.index(names.pop())


def _frame(tokens: Tokens, spelling: int, rows: Offsets) -> pl.DataFrame:
    text = str(_spell_out(*_letters(tokens, spelling), rows).data, "utf-32-le")
    return pl.Series(_SPELLINGS[spelling], text.split(SEPARATOR)[:-1], pl.String).to_frame()


def _letters(tokens: Tokens, spelling: int) -> tuple[CodePoints, Offsets, Offsets, int, Classes, CodePoints]:
    return tokens.chars, tokens.starts, tokens.ends, spelling, character_classes(), folded()


@kernel(inline="always")
def _spelt(char: int, spelling: int, classes: Classes, fold: CodePoints) -> int:
    if spelling == _FORM:
        return char
    if spelling == _CLASSES and _LETTER_OF[classes[char]]:
        return _LETTER_OF[classes[char]]
    return ord("0") if classes[char] == DIGIT else fold[char]


@kernel
def _hash_spellings(
    chars: CodePoints,
    starts: Offsets,
    ends: Offsets,
    spelling: int,
    classes: Classes,
    fold: CodePoints,
    rows: Offsets,
) -> Keys:
    hashes = np.empty(len(rows), np.uint64)
    for word, row in enumerate(rows):
        key = EMPTY_KEY
        for at in range(starts[row], ends[row]):
            key = mix(key, _spelt(chars[at], spelling, classes, fold))
        hashes[word] = key
    return hashes


@kernel
def _spell_out(
    chars: CodePoints,
    starts: Offsets,
    ends: Offsets,
    spelling: int,
    classes: Classes,
    fold: CodePoints,
    rows: Offsets,
) -> CodePoints:
    """The spellings of the tokens at `rows`, with a NUL after each."""
    size = len(rows)
    for row in rows:
        size += ends[row] - starts[row]
    text, place = np.zeros(size, np.uint32), 0
    for row in rows:
        for at in range(starts[row], ends[row]):
            text[place] = storable(_spelt(chars[at], spelling, classes, fold))
            place += 1
        place += 1
    return text


@kernel
def _recall(hashes: Keys, known_hashes: Keys, known_keys: Keys) -> tuple[Keys, Offsets]:
    """(attributes, words) keys, and the words whose keys are still to be filled in."""
    keys = np.empty((known_keys.shape[1], len(hashes)), np.uint64)
    is_new = np.empty(len(hashes), np.bool_)
    for word in range(len(hashes)):
        row = hashes[word] & np.uint64(len(known_hashes) - 1)
        is_new[word] = known_hashes[row] != hashes[word]
        for attribute in range(0 if is_new[word] else len(keys)):
            keys[attribute, word] = known_keys[row, attribute]
    return keys, np.flatnonzero(is_new)


@kernel
def _remember(
    found: Keys, words: Offsets, hashes: Keys, keys: Keys, known_hashes: Keys, known_keys: Keys
) -> None:
    """Copy the rows that were `found` for some `words` into `keys`, and into the memory."""
    for number, word in enumerate(words):
        row = hashes[word] & np.uint64(len(known_hashes) - 1)
        known_hashes[row] = hashes[word]
        for attribute in range(len(keys)):
            keys[attribute, word] = known_keys[row, attribute] = found[number, attribute]
