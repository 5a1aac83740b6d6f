"""Columns that look at a token's sentence and at the rest of its document."""

from functools import partial

import numpy as np
import polars as pl

from nerloom.base.arrays import Ints, Keys, Offsets
from nerloom.base.hashing import EMPTY_KEY, KeyMap, intern
from nerloom.base.kernels import kernel
from nerloom.features.codings import NO, YES, Coding
from nerloom.features.family import Family
from nerloom.features.table import Columns, Derived, TokenTable
from nerloom.features.wording import Reading, either
from nerloom.features.words import ALL_CAPITALS, CAPITALISED, LOWER, LOWER_CASE

_BODY = 4  # after a headline, a byline and a dateline, all sentences are alike


@kernel
def _mark_sentences(case: Keys, sentence_starts: Offsets) -> Keys:
    """(2, tokens): is it the first word, and is its sentence in capitals, as headlines are?"""
    marks = np.empty((2, len(case)), np.uint64)
    for sentence in range(len(sentence_starts) - 1):
        start, end = sentence_starts[sentence], sentence_starts[sentence + 1]
        lowers = capitals = 0
        for token in range(start, end):
            lowers += case[token] == LOWER_CASE
            capitals += (case[token] == ALL_CAPITALS) - (case[token] == CAPITALISED)
        for token in range(start, end):
            marks[0, token] = NO + (token == start)
            marks[1, token] = NO + (lowers == 0 and capitals > 0)
    return marks


@kernel
def _look_across(
    lower: Keys,
    words: Ints,
    word_count: int,
    case: Keys,
    first_word: Keys,
    in_capitals: Keys,
    sentence_starts: Offsets,
    document_starts: Offsets,
) -> Keys:
    """(5, tokens), in the order of _DOCUMENT, and MISSING throughout a document of one sentence.

    Only a mid-sentence mention outside a headline tells how a word is cased. `case_elsewhere` has a bit
    for each case among the word's other such mentions; `first_before` and `first_after` are the
    neighbours of the first one that has a capital.
    """
    keys = np.zeros((5, len(lower)), np.uint64)
    counts = np.zeros((word_count, ALL_CAPITALS + 1), np.int32)
    first = np.zeros(word_count, np.int64)
    for document in range(len(document_starts) - 1):
        if document_starts[document + 1] - document_starts[document] < 2:
            continue
        start, end = (
            sentence_starts[document_starts[document]],
            sentence_starts[document_starts[document + 1]],
        )
        for token in range(start, end):
            if first_word[token] == NO and in_capitals[token] == NO:
                counts[words[token], case[token]] += 1
                if case[token] >= CAPITALISED and not first[words[token]]:
                    first[words[token]] = token
        sentence = 0
        for token in range(start, end):
            sentence += first_word[token] == YES
            keys[4, token] = min(sentence, _BODY)
            counted = first_word[token] == NO and in_capitals[token] == NO
            elsewhere = 1
            for kind in range(LOWER_CASE, ALL_CAPITALS + 1):
                elsewhere += (counts[words[token], kind] > (counted and case[token] == kind)) << kind
            keys[0, token], keys[3, token] = elsewhere, lower[start]
            mention = first[words[token]]
            if mention and case[token] >= CAPITALISED:
                ends_sentence = mention + 1 == end or first_word[mention + 1] == YES
                keys[1, token] = lower[mention - 1]
                keys[2, token] = EMPTY_KEY if ends_sentence else lower[mention + 1]
        for token in range(start, end):
            counts[words[token], case[token]] = first[words[token]] = 0
    return keys


def _sentence_columns(table: TokenTable) -> Columns:
    marks = _mark_sentences(table["case"], table.tokens.sentence_starts)
    return dict(zip(_names(_SENTENCE), marks, strict=True))


def _document_columns(table: TokenTable) -> Columns:
    tokens, lower = table.tokens, table["lower"]
    forms, first_tokens = table.words
    words, distinct = intern(lower[first_tokens])
    keys = _look_across(
        lower,
        words[forms],
        len(distinct),
        table["case"],
        table["first_word"],
        table["capitals_sentence"],
        tokens.sentence_starts,
        tokens.document_starts,
    )
    return dict(zip(_names(_DOCUMENT), keys, strict=True))


def _names(families: tuple[Family, ...]) -> list[str]:
    return [each.name for each in families]


def _another_word(name: str, wording: str) -> Family:
    """A column that holds another token's `lower`, or an empty string at the end of a sentence."""
    strings = partial(_spelt, name)
    return Family(name, wording, kind="document", uncased=None, coding=Coding.TEXT, strings=strings)


def _spelt(column: str, table: TokenTable) -> pl.Series:
    assert LOWER.strings
    rows = KeyMap.numbering(np.append(table["lower"], EMPTY_KEY)).get(table[column])
    return LOWER.strings(table).append(pl.Series(["", None])).gather(rows)  # MISSING has row -1


def _case_elsewhere_in_words(reading: Reading) -> str:
    names = {LOWER_CASE: "in lower case", CAPITALISED: "capitalised", ALL_CAPITALS: "in capitals"}
    cases = " and ".join(name for case, name in names.items() if reading.key & 1 << case)
    it = reading.it
    return f"{it} is {cases} elsewhere" if cases else f"no other mention shows how {it} is cased"


_SENTENCE = (
    Family("first_word", either("starts the sentence", "does not start the sentence"), coding=Coding.FLAG),
    Family(
        "capitals_sentence",
        either("is in an all-capitals line", "is in ordinary text"),
        coding=Coding.FLAG,
        uncased=None,
    ),
)
_DOCUMENT = (
    Family("case_elsewhere", _case_elsewhere_in_words, kind="document", uncased=None),
    _another_word("first_before", "the word before the first mention of {it}"),
    _another_word("first_after", "the word after the first mention of {it}"),
    _another_word("first_in_document", "the document's first word"),
    Family("sentence_number", "how early in the document the sentence stands", kind="document"),
)
FAMILIES = (*_SENTENCE, *_DOCUMENT)
MAKERS = (Derived(_names(_SENTENCE), _sentence_columns), Derived(_names(_DOCUMENT), _document_columns))
