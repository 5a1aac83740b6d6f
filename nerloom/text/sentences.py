"""Kernels that find where sentences start, from tokens and the white space between them.

`kind` and `plain` are the class and the folded code point of each of `chars`.
"""

import sys
from functools import cache

import numpy as np
from numba import njit

from nerloom.arrays import Bools, CodePoints, Offsets
from nerloom.text.characters import CONTROL, DIGIT, HAN, LETTER, LOWER, UPPER, Classes, code_points
from nerloom.text.lexicon import FUNCTION_WORD, TITLE, Lexicon, look_up

MAX_SENTENCE_TOKENS = 1000

_NONE, _STOP, _EXCLAMATION, _FINAL, _ELLIPSIS, _PAUSE, _BULLET, _NEWLINE, _PARAGRAPH = range(9)
_BRACKET, _STRAIGHT_QUOTE, _LEFT_QUOTE, _RIGHT_QUOTE = range(9, 13)
_ROLES = {
    _STOP: ".．",
    _EXCLAMATION: "!?‼⁇⁈⁉\u037e",
    _FINAL: "。｡！？︒﹗﹖।॥؟۔։።፧။។៕།༎᙮᠃",
    _ELLIPSIS: "…",
    _PAUSE: ",;，；、،؛",
    _BULLET: "-–*•‣◦▪●■·#|",
    _NEWLINE: "\n\r\v\x85\u2028",
    _PARAGRAPH: "\f\u2029",
    _BRACKET: ")]}）］｝】》〉〕〗」』",
    _STRAIGHT_QUOTE: "\"'＂",
    _LEFT_QUOTE: "“‘«‹",
    _RIGHT_QUOTE: "”’»›",
}
_CARRIAGE_RETURN, _LINE_FEED, _DOUBLE_QUOTE = map(ord, '\r\n"')

# How surely the tokens so far have ended a sentence.
_OPEN, _POSSIBLY, _PROBABLY, _SURELY = range(4)
# Prose is taken to be wrapped only at widths between these, in columns.
_NARROWEST, _WIDEST = 36, 132

_kernel = njit(nogil=True, cache=True)


@cache
def punctuation_roles() -> Classes:
    """What each code point does at the end of a sentence."""
    roles = np.zeros(sys.maxunicode + 1, np.uint8)
    for role, characters in _ROLES.items():
        roles[code_points(characters)] = role
    return roles


@_kernel
def _ending(kind: Classes, plain: CodePoints, lexicon: Lexicon, role: int, start: int, end: int) -> int:
    """How surely a token, whose last character has this role, ends a sentence."""
    if role == _FINAL:
        return _SURELY
    if role == _EXCLAMATION or (role == _STOP and end - start == 1):
        return _PROBABLY
    is_initial = end - start == 2 and kind[start] >= UPPER
    return _OPEN if is_initial or look_up(lexicon, plain, start, end - 1) & TITLE else _POSSIBLY


@_kernel
def _closes(kind: Classes, role: int, start: int, end: int, in_quotation: bool) -> bool:
    """Whether a bracket or quote closes. Languages turn quotes either way, so spacing decides if it can."""
    space_before, space_after = kind[start - 1] <= CONTROL, kind[end] <= CONTROL
    if role != _BRACKET and space_before != space_after:
        return space_after
    return in_quotation if role == _STRAIGHT_QUOTE else role != _LEFT_QUOTE


@_kernel
def _starts_afresh(
    kind: Classes, ending: int, last_end: int, start: int, first: int, by_character: bool
) -> bool:
    """Whether the token at `start` opens a sentence, after punctuation that probably ended one.

    A lower-case word does so only if the sentence before, which starts at `first`, began with one too.
    """
    if ending == _SURELY:
        return True
    if start == last_end:
        return kind[start] == UPPER and kind[start + 1] == LOWER and not by_character
    return kind[start] != LOWER or kind[first] != UPPER


@_kernel
def _line_width(
    chars: CodePoints, kind: Classes, roles: Classes, at: int, step: int, low: int, high: int
) -> int:
    """The columns from `at` to the edge of its line in the direction `step`, counted only as far as needed."""
    width = 0
    while low <= at < high and width <= _WIDEST and not _NEWLINE <= roles[chars[at]] <= _PARAGRAPH:
        width += 2 if kind[at] == HAN or 0x3000 <= chars[at] <= 0x30FF else 1
        at += step
    return width


@_kernel
def _line_breaks(chars: CodePoints, roles: Classes, start: int, end: int) -> int:
    """The line breaks between two tokens. A paragraph break counts as two."""
    count = 0
    for at in range(start, end):
        if roles[chars[at]] == _PARAGRAPH:
            count += 2
        elif roles[chars[at]] == _NEWLINE:
            count += not (chars[at] == _CARRIAGE_RETURN and chars[at + 1] == _LINE_FEED)
    return count


@_kernel
def _is_wrapped(
    chars: CodePoints,
    kind: Classes,
    plain: CodePoints,
    roles: Classes,
    lexicon: Lexicon,
    last: tuple[int, int],
    token: tuple[int, int],
    document: tuple[int, int],
) -> bool:
    """Whether the line break between two tokens only wraps prose, rather than ending a heading or item."""
    (last_start, last_end), (start, end), (low, high) = last, token, document
    is_numbered = kind[start] == DIGIT and end - start <= 2 and roles[chars[end]] in (_STOP, _BRACKET)
    if roles[chars[start]] == _BULLET or is_numbered:
        return False
    if roles[chars[last_start]] == _PAUSE:
        return True
    if kind[last_start] == LOWER and look_up(lexicon, plain, last_start, last_end) & FUNCTION_WORD:
        return True
    width = _line_width(chars, kind, roles, last_end - 1, -1, low, high)
    if kind[start] == LOWER:
        return 2 * width >= _NARROWEST
    if kind[start] == UPPER and end - start > 1 and look_up(lexicon, plain, start, end) & FUNCTION_WORD:
        return False
    # A wrapped line is one on which the next word would hardly have fitted.
    next_width = _line_width(chars, kind, roles, start, 1, low, high)
    return width <= _WIDEST and width + 1 + end - start >= max(_NARROWEST, 0.85 * next_width)


@_kernel
def _mark_document(
    chars: CodePoints,
    kind: Classes,
    plain: CodePoints,
    roles: Classes,
    lexicon: Lexicon,
    by_character: bool,
    starts: Offsets,
    ends: Offsets,
    document: tuple[int, int],
    opens: Bools,
) -> None:
    """Set `opens` for the tokens of one document that start a sentence."""
    ending, in_quotation = np.int64(_OPEN), np.bool_(False)
    first_word = -1  # of the sentence so far
    for token in range(len(starts)):
        start, end = starts[token], ends[token]
        role = np.int64(roles[chars[end - 1]])
        closes = role >= _BRACKET and kind[start] < UPPER and _closes(kind, role, start, end, in_quotation)
        if token > 0:
            last_end = ends[token - 1]
            trails = closes or (_STOP <= role <= _PAUSE and kind[start] < HAN)
            if ending == _POSSIBLY and kind[start] == UPPER and plain[end] != plain[last_end - 1]:
                opens[token] = look_up(lexicon, plain, start, end) & FUNCTION_WORD != 0
            elif ending >= _PROBABLY and not trails and first_word >= 0:
                opens[token] = _starts_afresh(kind, ending, last_end, start, first_word, by_character)
            if start - last_end > 1 or (start > last_end and roles[chars[last_end]] != _NONE):
                breaks, last = _line_breaks(chars, roles, last_end, start), (starts[token - 1], last_end)
                if breaks == 1 and not (opens[token] or trails):
                    opens[token] = not _is_wrapped(
                        chars, kind, plain, roles, lexicon, last, (start, end), document
                    )
                if breaks > 1:
                    opens[token], in_quotation = True, False
        if opens[token]:
            first_word = -1
        if first_word < 0 and HAN <= kind[start] <= LETTER:
            first_word = start
        if plain[start] == _DOUBLE_QUOTE:
            in_quotation = not closes
        if _STOP <= role <= _ELLIPSIS:
            ending = _ending(kind, plain, lexicon, role, start, end)
            if by_character and role == _EXCLAMATION and kind[end] not in (UPPER, LOWER, DIGIT):
                ending = _SURELY
            if by_character and role == _STOP and kind[start - 1] in (UPPER, DIGIT):
                ending = _OPEN
        elif not closes:
            ending = _OPEN


@_kernel
def _cap_sentences(chars: CodePoints, roles: Classes, starts: Offsets, inside: Bools, opens: Bools) -> None:
    """Drop breaks inside entities, and cut long sentences: after a late comma if there is one."""
    first = pause = latest = 0
    for token in range(1, len(starts)):
        if inside[token]:
            opens[token] = False
        else:
            latest = token
            if roles[chars[starts[token - 1]]] == _PAUSE:
                pause = token
        if opens[token]:
            first = token
        elif token - first >= MAX_SENTENCE_TOKENS and latest > first:
            first = pause if pause - first > MAX_SENTENCE_TOKENS // 2 else latest
            opens[first] = True


@_kernel
def mark_sentences(
    chars: CodePoints,
    kind: Classes,
    plain: CodePoints,
    roles: Classes,
    lexicon: Lexicon,
    by_character: bool,
    text_starts: Offsets,
    raw: Bools,
    starts: Offsets,
    ends: Offsets,
    inside: Bools,
    opens: Bools,
) -> tuple[Offsets, Offsets]:
    """Each sentence's first token and each document's first sentence, both followed by the total.

    `opens` marks the tokens that start a given sentence, and gains those found in the documents that are
    `raw`. No sentence starts at a token that is `inside` an entity.
    """
    sentence_starts, document_starts = np.empty(len(starts) + 1, np.int64), np.zeros(len(raw) + 1, np.int64)
    count = end = 0
    for document in range(len(raw)):
        first, span = end, (text_starts[document], text_starts[document + 1])
        while end < len(starts) and starts[end] < span[1]:
            end += 1
        if raw[document]:
            own_starts, own_ends, own_opens = starts[first:end], ends[first:end], opens[first:end]
            _mark_document(
                chars, kind, plain, roles, lexicon, by_character, own_starts, own_ends, span, own_opens
            )
            _cap_sentences(chars, roles, own_starts, inside[first:end], own_opens)
        for token in range(first, end):
            if token == first or (opens[token] and not inside[token]):
                sentence_starts[count] = token
                count += 1
        document_starts[document + 1] = count
    sentence_starts[count] = len(starts)
    return sentence_starts[: count + 1].copy(), document_starts
