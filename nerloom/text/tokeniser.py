"""Kernels that cut text into tokens like those of CoNLL-2003.

They read two arrays with an item a character: `kind`, its class, and `plain`, its folded code point.
A document ends with a newline, so the item after a visible character always exists, and index -1 reads
as white space. Each `*_end` function gives the end of the token that begins at `start`.
"""

import numpy as np
from numba import int64

from nerloom.base.arrays import Bools, CodePoints, Offsets
from nerloom.base.kernels import kernel
from nerloom.text.characters import (
    CONTROL,
    DIGIT,
    HAN,
    JOINER,
    LETTER,
    LOWER,
    MARK,
    PUNCTUATION,
    SPACE,
    SYMBOL,
    UPPER,
    Classes,
)
from nerloom.text.lexicon import (
    ABBREVIATION,
    FUNCTION_WORD,
    IF_CAPITALISED,
    IF_NUMBERED,
    TITLE,
    Lexicon,
    look_up,
)

# Styles: GERMAN has ordinals (3.) and open compounds (Ein- und Ausfuhr); ELIDING splits l'Europe,
# and SUFFIXING Ankara'da.
PLAIN, GERMAN, ELIDING, SUFFIXING, CHARACTERS = range(5)

STOP, COMMA, COLON, SLASH, HYPHEN, PLUS, APOSTROPHE, QUOTE = map(ord, ".,:/-+'\"")
AT, HASH, AMPERSAND, DOLLAR, UNDERSCORE, OPEN, CLOSE, LESS, GREATER = map(ord, "@#&$_()<>")
D, E, L, M, N, R, S, T, V, W = map(ord, "delmnrstvw")
HYPHENS = tuple(map(ord, "-‐‑"))
_REPEATING = tuple(map(ord, ".-*=_~#!?`'"))
_ZERO_WIDTH_JOINER, _FIRST_FLAG_LETTER, _LAST_FLAG_LETTER = 0x200D, 0x1F1E6, 0x1F1FF
_LONGEST_MAILBOX = 64


@kernel
def _character_end(kind: Classes, plain: CodePoints, start: int) -> int:
    """One character with its marks, a flag, or emoji tied by zero-width joiners."""
    end = start + 1
    if _FIRST_FLAG_LETTER <= plain[start] <= _LAST_FLAG_LETTER:
        end += _FIRST_FLAG_LETTER <= plain[end] <= _LAST_FLAG_LETTER
    while kind[end] >= MARK or (plain[end - 1] == _ZERO_WIDTH_JOINER and kind[end] == kind[start] == SYMBOL):
        end += 1
    return end


@kernel
def _run_end(kind: Classes, start: int) -> int:
    """Letters, digits and marks."""
    while kind[start] >= UPPER:
        start += 1
    return start


@kernel
def _is_clitic(kind: Classes, plain: CodePoints, apostrophe: int) -> bool:
    """Whether 's, 'd, 'm, 're, 've or 'll starts here."""
    first = plain[apostrophe + 1]
    length = _run_end(kind, apostrophe + 1) - apostrophe - 1
    if length == 2:
        return plain[apostrophe + 2] == (L if first == L else E) and first in (L, R, V)
    return length == 1 and first in (S, D, M)


@kernel
def _url_end(kind: Classes, plain: CodePoints, start: int) -> int:
    """Up to white space or a quote, less the punctuation of the sentence around it."""
    at = end = start
    depth = 0
    while kind[at] >= UPPER or (kind[at] > CONTROL and plain[at] < 128):
        depth += int(plain[at] == OPEN) - int(plain[at] == CLOSE)
        if depth < 0 or plain[at] in (QUOTE, LESS, GREATER):
            break
        if kind[at] != PUNCTUATION or plain[at] in (SLASH, CLOSE, UNDERSCORE):
            end = at + 1
        at += 1
    return end


@kernel
def _in_mailbox(kind: Classes, plain: CodePoints, at: int) -> bool:
    """Whether the word goes on to the @ of an e-mail address."""
    for ahead in range(at + 1, at + _LONGEST_MAILBOX):
        if kind[ahead] < UPPER and plain[ahead] not in (STOP, HYPHEN, UNDERSCORE, PLUS, APOSTROPHE):
            return plain[ahead] == AT and kind[ahead + 1] >= UPPER
    return False


@kernel
def _joins(kind: Classes, plain: CodePoints, lexicon: Lexicon, at: int) -> bool:
    """Whether the sign at `at`, between two runs of letters or digits, makes them one token."""
    sign, before, after = plain[at], kind[at - 1], kind[at + 1]
    if sign == STOP:
        if after != UPPER or kind[at + 2] != LOWER or _in_mailbox(kind, plain, at):
            return True
        # J.Smith and Ph.Diss, but neither Mr.Okafor nor a sentence that lacks its space
        is_title = kind[at - 3] < UPPER <= kind[at - 2] and look_up(lexicon, plain, at - 2, at) & TITLE
        return not is_title and (before == UPPER or (before == LOWER and kind[at - 2] != LOWER))
    if sign in (COMMA, COLON, SLASH):
        return before == DIGIT and after == DIGIT
    if sign == PLUS:
        return _in_mailbox(kind, plain, at)
    return sign in HYPHENS or sign in (UNDERSCORE, AT, APOSTROPHE) or (sign == AMPERSAND and before == UPPER)


@kernel
def _keeps_stop(
    kind: Classes, plain: CodePoints, lexicon: Lexicon, style: int, start: int, stop: int
) -> bool:
    """Whether the full stop after a word belongs to it, as to an abbreviation, initial or ordinal."""
    if plain[stop + 1] == STOP and plain[stop + 2] == STOP:
        return False
    part = stop  # only the last part of ex-Gov. or U.S. counts
    while part > start and kind[part - 1] >= UPPER:
        part -= 1
    following = stop + 1
    while following < len(kind) - 1 and kind[following] == SPACE:
        following += 1
    flags = look_up(lexicon, plain, part, stop)
    if flags & (TITLE | ABBREVIATION) or (flags & IF_CAPITALISED and kind[part] == UPPER):
        return True
    if flags & IF_NUMBERED and kind[following] == DIGIT:
        return True
    dotted = part > start and plain[part - 1] == STOP
    if dotted and kind[part] <= LOWER and (stop - part == 1 or stop - part == 2 == part - start):
        return True
    if (
        style == GERMAN
        and stop - part > 3
        and (plain[stop - 3], plain[stop - 2], plain[stop - 1]) == (S, T, R)
    ):
        return True

    # An initial or an ordinal looks like the end of a sentence, so the next word decides.
    next_end = _run_end(kind, following)
    opener = kind[following] == UPPER and look_up(lexicon, plain, following, next_end) & FUNCTION_WORD
    if kind[following] == SPACE or (opener and plain[next_end] != STOP):
        return False
    if kind[part] == UPPER:
        return stop - part == 1 and plain[part - 1] not in (APOSTROPHE, AMPERSAND)
    if kind[part] == LOWER:
        return stop - start == 1 and (kind[following] != UPPER or plain[following + 1] == STOP)
    is_number = kind[part] == kind[stop - 1] == DIGIT and stop - start <= (5 if dotted else 3)
    in_series = start > 1 and kind[start - 2] == DIGIT
    return style == GERMAN and is_number and (part == start or dotted) and not in_series


@kernel
def _word_end(kind: Classes, plain: CodePoints, lexicon: Lexicon, style: int, start: int) -> int:
    """A word, number or address, with the signs inside it and any that it ends with."""
    end = _run_end(kind, start)
    is_www = end - start == 3 and plain[start] == plain[start + 1] == plain[start + 2] == W
    if (is_www and plain[end] == STOP) or (plain[end] == COLON and plain[end + 1] == SLASH == plain[end + 2]):
        return _url_end(kind, plain, start)
    while kind[end] > CONTROL:
        if plain[end] == APOSTROPHE and kind[end + 1] >= UPPER:
            if style == ELIDING and kind[end - 1] != DIGIT and kind[end + 1] != DIGIT:
                return end + 1
            if style == SUFFIXING or _is_clitic(kind, plain, end):
                return end
            if plain[end - 1] == N and plain[end + 1] == T and kind[end + 2] < UPPER:
                return end - 1 if end - 1 > start else end + 2
        if kind[end + 1] >= UPPER and _joins(kind, plain, lexicon, end):
            end = _run_end(kind, end + 1)
        elif plain[end] == STOP and plain[end + 1] == HYPHEN and kind[end + 2] >= UPPER:  # U.S.-based
            end = _run_end(kind, end + 2)
        else:
            break
    if plain[end] == STOP:
        return end + _keeps_stop(kind, plain, lexicon, style, start, end)
    if plain[end] == HYPHEN and style == GERMAN and kind[end - 1] <= LETTER:
        return end + (kind[end + 1] == SPACE or plain[end + 1] in (COMMA, SLASH))
    return end + (plain[end] == DOLLAR and kind[end - 1] == UPPER and end - start <= 3)


@kernel
def _sign_end(kind: Classes, plain: CodePoints, lexicon: Lexicon, style: int, start: int) -> int:
    """A clitic, @name, #tag, signed number, row of dots or dashes, or else one character."""
    sign, after, end = plain[start], kind[start + 1], start + 1
    if sign == APOSTROPHE and _is_clitic(kind, plain, start):
        return _run_end(kind, end)
    if kind[start - 1] < UPPER and (sign == AT or (sign == HASH and after != DIGIT)) and after >= UPPER:
        while kind[end] >= UPPER or plain[end] == UNDERSCORE:
            end += 1
        return end
    if (
        after == DIGIT
        and sign in (STOP, PLUS, HYPHEN)
        and (kind[start - 1] == SPACE or plain[start - 1] == OPEN)
    ):
        return _word_end(kind, plain, lexicon, style, end)
    if sign in _REPEATING:
        while plain[end] == sign:
            end += 1
    return _character_end(kind, plain, end - 1)


@kernel(locals={"at": int64})  # or each callee is compiled for a literal 0 too
def find_tokens(
    kinds: Classes, plains: CodePoints, text_starts: Offsets, raw: Bools, lexicon: Lexicon, style: int
) -> tuple[Offsets, Offsets]:
    """The starts and ends of the tokens in the documents that are `raw`, in linear time."""
    starts, ends = np.empty(len(kinds), np.int64), np.empty(len(kinds), np.int64)
    count = 0
    for document in range(len(raw)):
        offset, limit = text_starts[document], text_starts[document + 1]
        kind, plain = kinds[offset:limit], plains[offset:limit]
        at = 0
        while raw[document] and at < len(kind):
            if kind[at] <= CONTROL or kind[at] == JOINER:
                at += 1
                continue
            if style == CHARACTERS or kind[at] == HAN:
                end = _character_end(kind, plain, at)
            elif kind[at] < UPPER:
                end = _sign_end(kind, plain, lexicon, style, at)
            else:
                end = _run_end(kind, at)
                if kind[end] != SPACE:
                    end = _word_end(kind, plain, lexicon, style, at)
            starts[count], ends[count] = offset + at, offset + end
            count += 1
            at = end
    return starts[:count].copy(), ends[:count].copy()


@kernel
def visible_tokens(
    kind: Classes, plain: CodePoints, given_starts: Offsets, given_ends: Offsets, style: int
) -> tuple[Offsets, Offsets]:
    """Given tokens less their outer white space, if anything is left; as characters in that style."""
    starts, ends = np.empty(len(kind), np.int64), np.empty(len(kind), np.int64)
    count = 0
    for token in range(len(given_starts)):
        at, limit = given_starts[token], given_ends[token]
        while limit > at and kind[limit - 1] == SPACE:
            limit -= 1
        while at < limit:
            if kind[at] == SPACE:
                at += 1
                continue
            end = min(_character_end(kind, plain, at), limit) if style == CHARACTERS else limit
            starts[count], ends[count] = at, end
            count += 1
            at = end
    return starts[:count].copy(), ends[:count].copy()
