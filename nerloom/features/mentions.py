"""Columns for a second stage: what a first stage made of the other mentions in the document."""

from functools import partial

import numpy as np

from nerloom.base.arrays import Ints, Keys, Offsets
from nerloom.base.hashing import EMPTY_KEY, empty_slots, mix, slot_of
from nerloom.base.kernels import kernel
from nerloom.features.codings import YES
from nerloom.features.family import Family
from nerloom.features.table import Columns, TokenTable
from nerloom.features.wording import Reading, Wording

_NO_VOTES = 1  # and label n is n + 2
_SURENESS_STEPS = 3
_FAIRLY_SURE, _SURE = 71, 94  # as a column holds 70% and 93%


def _tagged(some: str, none: str) -> Wording:
    return lambda reading: reading.in_words("{member} tagged " + (none if reading.key == _NO_VOTES else some))


def _surest_in_words(reading: Reading) -> str:
    if reading.key == _NO_VOTES:
        return f"{reading.member} is sure of no other mention of {reading.it}"
    label, step = divmod(reading.key - 2, _SURENESS_STEPS)
    how = ("unsure", "fairly sure", "sure")[step]
    return (
        f"{reading.member} is {how} that another mention of {reading.it} is {reading.sentence.labels[label]}"
    )


_in_sentence = partial(Family, stage="stack", needs="system", uncased=None)
_in_document = partial(_in_sentence, kind="document")
FAMILIES = (
    _in_document("word_majority", _tagged("other mentions of {it} as {label}", "no other mention of {it}")),
    _in_document(
        "entity_majority", _tagged("the name at {it} as {label} elsewhere", "the name at {it} nowhere else")
    ),
    _in_document(
        "longer_majority", _tagged("longer names that hold {it} as {label}", "no longer name that holds {it}")
    ),
    _in_document(
        "context_majority", _tagged("names placed like {it} as {label}", "no other name placed like {it}")
    ),
    _in_document("surest_mention", _surest_in_words),
    _in_sentence(
        "entity_before", _tagged("the name before {it} as {label}", "no name before {it} in the sentence")
    ),
    _in_sentence(
        "entity_after", _tagged("the name after {it} as {label}", "no name after {it} in the sentence")
    ),
)
_WORD, _ENTITY, _LONGER, _CONTEXT, _SUREST, _BEFORE, _AFTER = range(len(FAMILIES))
_POLLS = _SUREST  # the majorities come before it


def mention_columns(
    table: TokenTable, spans: Ints, confidence: Keys, label_count: int, system: str
) -> Columns:
    """Given the first stage's `spans`, the label that most *other* mentions have, for mentions of

    - `word_majority`: the same word;
    - `entity_majority`: the same entity string;
    - `longer_majority`: longer entities that hold the word;
    - `context_majority`: entities between tokens of the same shapes.

    `surest_mention` is the label of the word's other mention with the highest `confidence`, and how high that
    is: one telling context should outweigh several guesses.
    `entity_before` and `entity_after` are the labels of the nearest other entities in the sentence.
    """
    tokens = table.tokens
    keys = np.zeros((len(FAMILIES), len(table)), np.uint64)
    _mark_neighbours(spans, tokens.sentence_starts, keys[_BEFORE], keys[_AFTER])
    if len(tokens.sentence_starts) > 2:
        token_starts = table.tokens.document_token_starts
        first_spans = np.searchsorted(spans[:, 0], token_starts)
        named_so_far = np.concatenate([[0], np.cumsum(spans[:, 1] - spans[:, 0])])
        most = _POLLS * int(np.diff(named_so_far[first_spans]).max())
        tallies = np.zeros((most + 1, label_count), np.int32)
        words = table["lower"], table["shape"], table["first_word"]
        documents = tokens.document_starts, token_starts, first_spans
        _poll_documents(*words, spans, confidence, *documents, empty_slots(most), tallies, keys)
    return {f"{family.name}:{system}": column for family, column in zip(FAMILIES, keys, strict=True)}


@kernel
def _mark_neighbours(spans: Ints, sentence_starts: Offsets, before: Keys, after: Keys) -> None:
    coming = 0  # the first span that has not ended
    for sentence in range(len(sentence_starts) - 1):
        start, end = sentence_starts[sentence], sentence_starts[sentence + 1]
        for token in range(start, end):
            while coming < len(spans) and spans[coming, 1] <= token:
                coming += 1
            later = coming + (coming < len(spans) and spans[coming, 0] <= token)
            has_earlier = coming > 0 and spans[coming - 1, 0] >= start
            before[token] = spans[coming - 1, 2] + 2 if has_earlier else _NO_VOTES
            after[token] = spans[later, 2] + 2 if later < len(spans) and spans[later, 0] < end else _NO_VOTES


@kernel
def _poll_documents(
    lower: Keys,
    shape: Keys,
    first_word: Keys,
    spans: Ints,
    confidence: Keys,
    document_starts: Offsets,
    token_starts: Offsets,
    first_spans: Offsets,
    slots: Keys,
    tallies: Ints,
    keys: Keys,
) -> None:
    """Fill the first five rows of `keys`. Each entity token votes in four polls, named by a key each.

    `slots` maps a poll to its row of `tallies`, whose row 0 stays empty; both are wiped after each document.
    """
    ballots = np.zeros((_POLLS, len(lower)), np.int32)  # the row of `tallies` that a token voted in
    own = np.full(len(lower), -1, np.int32)  # the label that it voted for
    used = np.empty(len(tallies), np.uint64)
    surest = np.full((len(tallies), 2), -1, np.int64)  # for a word's poll, its two surest voters
    for document in range(len(token_starts) - 1):
        if document_starts[document + 1] - document_starts[document] < 2:
            continue
        start, end = token_starts[document], token_starts[document + 1]
        mentions = spans[first_spans[document] : first_spans[document + 1]]
        polls = _cast_votes(lower, shape, first_word, mentions, end, slots, tallies, ballots, own, used)
        _find_winners(lower, start, end, slots, tallies, ballots, own, keys)
        _find_surest(lower, confidence, start, end, slots, ballots[_WORD], own, surest, keys)
        for poll in range(polls):
            surest[poll + 1, 0] = surest[poll + 1, 1] = -1
            slots[used[poll], 0] = slots[used[poll], 1] = 0
            for label in range(tallies.shape[1]):
                tallies[poll + 1, label] = 0


@kernel
def _cast_votes(
    lower: Keys,
    shape: Keys,
    first_word: Keys,
    spans: Ints,
    end: int,
    slots: Keys,
    tallies: Ints,
    ballots: Ints,
    own: Ints,
    used: Keys,
) -> int:
    """For one document, which ends at `end`. Returns its number of polls, whose slots are in `used`."""
    polls = 0
    for span in range(len(spans)):
        first, last, label = spans[span, 0], spans[span, 1], spans[span, 2]
        name = EMPTY_KEY
        for token in range(first, last):
            name = mix(name, lower[token])
        context = mix(EMPTY_KEY, EMPTY_KEY if first_word[first] == YES else shape[first - 1])
        context = mix(context, EMPTY_KEY if last == end or first_word[last] == YES else shape[last])
        for token in range(first, last):
            own[token] = label
            for kind in range(_POLLS):
                if kind == _LONGER and last - first == 1:
                    continue
                subject = mix(name, token - first) if kind == _ENTITY else lower[token]
                poll = mix(context if kind == _CONTEXT else subject, kind)
                slot = slot_of(slots, poll)
                if not slots[slot, 1]:
                    used[polls] = slot
                    polls += 1
                    slots[slot, 0], slots[slot, 1] = poll, polls
                ballots[kind, token] = slots[slot, 1]
                if kind != _CONTEXT or token == first:
                    tallies[ballots[kind, token], label] += 1
    return polls


@kernel
def _find_winners(
    lower: Keys, start: int, end: int, slots: Keys, tallies: Ints, ballots: Ints, own: Ints, keys: Keys
) -> None:
    """Each token's polls without its own vote. A token that cast none can still look up its word."""
    for token in range(start, end):
        for kind in range(_POLLS):
            row = ballots[kind, token]
            voted = row > 0
            if not voted and (
                kind == _WORD or (kind == _LONGER and (own[token] >= 0 or keys[_WORD, token] > _NO_VOTES))
            ):
                row = np.int32(slots[slot_of(slots, mix(lower[token], kind)), 1])
            winner, most = _NO_VOTES, 0
            for label in range(tallies.shape[1] if row else 0):
                votes = tallies[row, label] - (voted and label == own[token])
                if votes > most:
                    winner, most = label + 2, votes
            keys[kind, token] = winner


@kernel
def _find_surest(
    lower: Keys,
    confidence: Keys,
    start: int,
    end: int,
    slots: Keys,
    ballots: Ints,
    own: Ints,
    surest: Offsets,
    keys: Keys,
) -> None:
    """Of equally sure mentions the first counts. The runner-up is what the surest itself is told."""
    for token in range(start, end):
        row = ballots[token]
        if row > 0:
            best, second = surest[row, 0], surest[row, 1]
            if best < 0 or confidence[token] > confidence[best]:
                surest[row, 0], surest[row, 1] = token, best
            elif second < 0 or confidence[token] > confidence[second]:
                surest[row, 1] = token
    for token in range(start, end):
        keys[_SUREST, token] = _NO_VOTES
        if keys[_WORD, token] > _NO_VOTES:
            row = np.int32(slots[slot_of(slots, mix(lower[token], _WORD)), 1])
            other = surest[row, 1] if surest[row, 0] == token else surest[row, 0]
            step = int(confidence[other] >= _FAIRLY_SURE) + int(confidence[other] >= _SURE)
            keys[_SUREST, token] = 2 + own[other] * _SURENESS_STEPS + step
