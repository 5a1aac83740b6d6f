"""Every family of columns, and the sources that need no training."""

from functools import cache, partial
from typing import Literal

import numpy as np

from nerloom.base.arrays import group_of
from nerloom.base.hashing import EMPTY_KEY, hash_slices, hash_strings, joined
from nerloom.features import context, mentions, words
from nerloom.features.table import Columns, Derived, Source, TokenTable
from nerloom.features.templates import Template, family
from nerloom.text import hanta
from nerloom.text.chinese import chinese_words

_HANTA = ("pos", "lemma")
_CHINESE = ("word", "word_position", "word_pos", "word_before", "word_after")
SELF_CONTAINED = tuple(column for source in (*words.SOURCES, *context.SOURCES) for column in source.columns)
PARTS_OF_SPEECH = (*_HANTA, *_CHINESE, "corpus_pos", "corpus_chunk")
FROM_NAME_LISTS = ("list", "listed", "seed")
FROM_RAW_TEXT = ("vector", "cluster", "case_ratio")
FROM_A_SYSTEM = ("tag", "confidence", *mentions.FAMILIES)
DENSE_FAMILIES = ("vector", "encoder")
FAMILIES = (
    *SELF_CONTAINED,
    *PARTS_OF_SPEECH,
    *FROM_NAME_LISTS,
    *FROM_RAW_TEXT,
    *("encoder", "seen", "usual_tag"),
    *FROM_A_SYSTEM,
)
_NAMES_A_WORD = {"form", "lower", "lemma", "word"}
_NEEDS_A_DOCUMENT = {*context.DOCUMENT_FAMILIES, *mentions.DOCUMENT_FAMILIES}


def kind_of(template: Template) -> Literal["word", "document", "other"]:
    families = {family(column) for column, _ in template}
    if families & _NEEDS_A_DOCUMENT:
        return "document"
    return "word" if families & _NAMES_A_WORD else "other"


def reads_no_system(template: Template) -> bool:
    return all(family(column) not in FROM_A_SYSTEM for column, _ in template)


@cache
def built_in_sources(language: str) -> tuple[Source, ...]:
    sources = (*words.SOURCES, *context.SOURCES)
    if language in hanta.LANGUAGES:
        return (*sources, Derived(_HANTA, partial(_hanta_columns, language=language)))
    if language == "zh":
        return (*sources, Derived(_CHINESE, _chinese_columns))
    return sources


def _hanta_columns(table: TokenTable, language: str) -> Columns:
    return dict(zip(_HANTA, map(hash_strings, hanta.analyse(table.tokens, language)), strict=True))


def _chinese_columns(table: TokenTable) -> Columns:
    found = chinese_words(table.tokens)
    first, end = found.word_starts[:-1], found.word_starts[1:]
    keys = hash_slices(table["lower"], first, end)
    opens_sentence = table["first_word"][first] == words.YES
    before = np.where(opens_sentence, EMPTY_KEY, np.roll(keys, 1))
    after = np.where(np.roll(opens_sentence, -1), EMPTY_KEY, np.roll(keys, -1))
    word_of = group_of(found.word_starts)
    place = np.ones(len(table), np.uint64)  # inside, first, last or alone
    place[first] += np.uint64(1)
    place[end - 1] += np.uint64(2)
    tagged = joined(hash_strings(found.tag_names)[found.tags][word_of], place)
    return dict(zip(_CHINESE, (keys[word_of], place, tagged, before[word_of], after[word_of]), strict=True))
