"""Unannotated text: without what it shares with dev or test data, and cut into shards."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nerloom.base.arrays import Keys, Offsets
from nerloom.base.hashing import KeyMap, hash_slices
from nerloom.base.threads import thread_map
from nerloom.corpus.batches import batches
from nerloom.corpus.document import Document
from nerloom.text.characters import HAN, JOINER, character_classes, folded
from nerloom.text.language import by_character
from nerloom.text.segment import segment
from nerloom.text.tokens import Tokens

SHARED_WORDS, SHARED_CHARACTERS = 13, 20
SHARD_TOKENS = 50_000


@dataclass(frozen=True)
class RawText:
    text: str
    tokens: int
    key: int
    leaks: bool
    """Whether it shares a long run with held-out data."""


def screen(documents: Iterable[Document], held_out: Sequence[Document], language: str) -> Iterator[RawText]:
    """Each document that has any tokens, measured and checked against `held_out`."""
    length = SHARED_CHARACTERS if by_character(language) else SHARED_WORDS
    forbidden = KeyMap.numbering(_runs(segment(held_out, language), length)[0])

    def screen_batch(batch: list[Document]) -> list[RawText]:
        tokens = segment(batch, language)
        runs, owners = _runs(tokens, length)
        leaks = np.bincount(owners[forbidden.get(runs) >= 0], minlength=len(batch)) > 0
        keys = hash_slices(tokens.chars, tokens.text_starts[:-1], tokens.text_starts[1:])
        sizes = np.diff(tokens.document_token_starts)
        return list(
            map(
                RawText,
                (each.text for each in batch),
                sizes.tolist(),
                keys.tolist(),
                leaks.tolist(),
                strict=True,
            )
        )

    for screened in thread_map(screen_batch, batches(documents, 1_000_000)):
        yield from (text for text in screened if text.tokens)


def shards(texts: Iterable[RawText]) -> Iterator[list[RawText]]:
    """Runs of about SHARD_TOKENS. A text's own hash says whether one ends with it, so that text added
    anywhere changes only the shard that it joins."""
    shard: list[RawText] = []
    size = 0
    for text in texts:
        shard.append(text)
        size += text.tokens
        if (text.key >> 8) % SHARD_TOKENS < text.tokens or size > 4 * SHARD_TOKENS:
            yield shard
            shard, size = [], 0
    if shard:
        yield shard


def _runs(tokens: Tokens, length: int) -> tuple[Keys, Offsets]:
    """The key of every run of `length` words within a document, and its document.

    Case and punctuation are passed over, since copies of a text differ in them.
    """
    kinds = character_classes()[tokens.chars[tokens.starts]]
    is_word = (kinds >= HAN) & (kinds < JOINER)
    words = hash_slices(folded()[tokens.chars], tokens.starts[is_word], tokens.ends[is_word])
    owners = tokens.document_of[is_word]
    firsts = np.arange(max(len(words) - length + 1, 0))
    firsts = firsts[owners[firsts] == owners[firsts + length - 1]]
    return hash_slices(words, firsts, firsts + length), owners[firsts]
