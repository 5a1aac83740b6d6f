"""Parts of speech, lemmas and Chinese words: from HanTa, from rjieba, or from the corpus's own columns."""

from functools import partial

import numpy as np

from nerloom.base.arrays import group_of
from nerloom.base.hashing import EMPTY_KEY, hash_slices, hash_strings, joined
from nerloom.corpus.source import quoted
from nerloom.features.codings import YES
from nerloom.features.family import Family
from nerloom.features.table import ColumnMaker, Columns, Derived, TokenTable
from nerloom.features.wording import Reading
from nerloom.text import hanta
from nerloom.text.chinese import chinese_words


def _whole_word(reading: Reading) -> str:
    """In a text tagged by character, the word that holds this one. An even place starts a word."""
    sentence, first, end = reading.sentence, reading.at, reading.at + 1
    places = sentence.table["word_position"][sentence.first : sentence.end]
    while places[first] % 2:
        first -= 1
    while end < len(places) and places[end] % 2:
        end += 1
    return quoted(sentence.text(first, end))


_family = partial(Family, stage="segment", uncased=None)
_HANTA = (_family("pos", "the part of speech of {it}"), _family("lemma", "the lemma of {it}", kind="word"))
_CHINESE = (
    _family("word", lambda reading: f"{reading.it} is in {_whole_word(reading)}", kind="word"),
    _family("word_position", "{it} {place} a word"),
    _family("word_pos", lambda reading: f"the part of speech of {_whole_word(reading)}"),
    _family("word_before", lambda reading: f"the word before {_whole_word(reading)}"),
    _family("word_after", lambda reading: f"the word after {_whole_word(reading)}"),
)
FAMILIES = (
    *_HANTA,
    *_CHINESE,
    _family("corpus_pos", "the part of speech of {it}", needs="annotations"),
    _family("corpus_chunk", "the phrase type of {it}", needs="annotations"),
)


def makers(language: str) -> list[ColumnMaker]:
    if language in hanta.LANGUAGES:
        return [Derived([each.name for each in _HANTA], partial(_hanta_columns, language=language))]
    return [Derived([each.name for each in _CHINESE], _chinese_columns)] if language == "zh" else []


def _hanta_columns(table: TokenTable, language: str) -> Columns:
    tags, lemmas = hanta.analyse(table.tokens, language)
    return {"pos": hash_strings(tags), "lemma": hash_strings(lemmas)}


def _chinese_columns(table: TokenTable) -> Columns:
    found = chinese_words(table.tokens)
    first, end = found.word_starts[:-1], found.word_starts[1:]
    keys = hash_slices(table["lower"], first, end)
    opens_sentence = table["first_word"][first] == YES
    word_of = group_of(found.word_starts)
    place = np.ones(len(table), np.uint64)  # inside, first, last or alone
    place[first] += np.uint64(1)
    place[end - 1] += np.uint64(2)
    return {
        "word": keys[word_of],
        "word_position": place,
        "word_pos": joined(hash_strings(found.tag_names)[found.tags][word_of], place),
        "word_before": np.where(opens_sentence, EMPTY_KEY, np.roll(keys, 1))[word_of],
        "word_after": np.where(np.roll(opens_sentence, -1), EMPTY_KEY, np.roll(keys, -1))[word_of],
    }
