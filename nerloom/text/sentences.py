"""Kernels that find where sentences start, from tokens and the white space between them.

They read three arrays with an item a character: `kind`, its class; `plain`, its folded code point; and
`role`, from `punctuation_roles`. A newline follows each document, so no rule sees past it.
"""

import sys
from functools import cache

import numpy as np
from numba import boolean, int64

from nerloom.base.arrays import Bools, CodePoints, Offsets, code_points
from nerloom.base.kernels import kernel
from nerloom.text.characters import CONTROL, DIGIT, HAN, LETTER, LOWER, SPACE, UPPER, Classes
from nerloom.text.lexicon import FUNCTION_WORD, TITLE, Lexicon, look_up

Span = tuple[int, int]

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
_FULL_LINE = 0.85
_SHORTEST_PLAIN_WORD = 5
_FIRST_WIDE, _LAST_WIDE = 0x3000, 0x30FF  # kana and ideographic punctuation


@cache
def punctuation_roles() -> Classes:
    """What each code point does at the end of a sentence."""
    roles = np.zeros(sys.maxunicode + 1, np.uint8)
    for role, characters in _ROLES.items():
        roles[code_points(characters)] = role
    return roles


@kernel
def _ending(
    kind: Classes, plain: CodePoints, role: Classes, lexicon: Lexicon, start: int, end: int, unspaced: bool
) -> int:
    """How surely a token that ends with a stop of some kind ends a sentence."""
    sign = role[end - 1]
    if sign == _FINAL or (unspaced and sign == _EXCLAMATION and kind[end] < UPPER):
        return _SURELY
    if unspaced and sign == _STOP and kind[start - 1] in (UPPER, DIGIT):
        return _OPEN
    if sign == _EXCLAMATION or (sign == _STOP and end - start == 1):
        return _PROBABLY
    is_initial = end - start == 2 and kind[start] >= UPPER
    return _OPEN if is_initial or look_up(lexicon, plain, start, end - 1) & TITLE else _POSSIBLY


@kernel
def _closes(kind: Classes, sign: int, start: int, end: int, in_quotation: bool) -> bool:
    """Whether a bracket or quote closes. Languages turn quotes either way, so spacing decides if it can."""
    space_before, space_after = kind[start - 1] <= CONTROL, kind[end] <= CONTROL
    if sign != _BRACKET and space_before != space_after:
        return space_after
    return in_quotation if sign == _STRAIGHT_QUOTE else sign != _LEFT_QUOTE


@kernel
def _is_plain_stop(kind: Classes, role: Classes, stop: int) -> bool:
    """Whether this is a full stop at the end of a line, or after a word too long for an abbreviation."""
    if role[stop] != _STOP or role[stop + 1] in (_NEWLINE, _PARAGRAPH):
        return role[stop] == _STOP
    end = start = stop - (kind[stop - 1] == SPACE)
    while end - start < _SHORTEST_PLAIN_WORD and kind[start - 1] in (UPPER, LOWER):
        start -= 1
    return end - start == _SHORTEST_PLAIN_WORD


@kernel
def _starts_afresh(
    kind: Classes, role: Classes, first_word: int, last_end: int, start: int, unspaced: bool
) -> bool:
    """Whether the token at `start` opens a sentence, after punctuation that probably ended one."""
    if first_word < 0:  # only the number of a list item came before
        return False
    if start == last_end:
        return kind[start] == UPPER and kind[start + 1] == LOWER and not unspaced
    return kind[start] != LOWER or kind[first_word] != UPPER or _is_plain_stop(kind, role, last_end - 1)


@kernel
def _line_breaks(plain: CodePoints, role: Classes, start: int, end: int) -> int:
    """The line breaks between two tokens. A paragraph break counts as two."""
    count = 0
    for at in range(start, end):
        if role[at] == _PARAGRAPH:
            count += 2
        elif role[at] == _NEWLINE:
            count += not (plain[at] == _CARRIAGE_RETURN and plain[at + 1] == _LINE_FEED)
    return count


@kernel
def _line_width(kind: Classes, plain: CodePoints, role: Classes, at: int, step: int) -> int:
    """The columns from `at` to the edge of its line in the direction `step`, or more than _WIDEST."""
    width = 0
    while width <= _WIDEST and not _NEWLINE <= role[at] <= _PARAGRAPH:
        width += 2 if kind[at] == HAN or _FIRST_WIDE <= plain[at] <= _LAST_WIDE else 1
        at += step
    return width


@kernel
def _is_wrapped(
    kind: Classes, plain: CodePoints, role: Classes, lexicon: Lexicon, last: Span, token: Span
) -> bool:
    """Whether the line break between two tokens only wraps prose, rather than ending a heading or item."""
    (last_start, last_end), (start, end) = last, token
    is_numbered = kind[start] == DIGIT and end - start <= 2 and role[end] in (_STOP, _BRACKET)
    if kind[last_start] == LOWER and look_up(lexicon, plain, last_start, last_end) & FUNCTION_WORD:
        return True
    if role[start] == _BULLET or is_numbered:
        return False
    if role[last_start] == _PAUSE:
        return True
    width = _line_width(kind, plain, role, last_end - 1, -1)
    if kind[start] == LOWER:
        return 2 * width >= _NARROWEST
    if kind[start] == UPPER and end - start > 1 and look_up(lexicon, plain, start, end) & FUNCTION_WORD:
        return False
    # A wrapped line is one on which the next word would hardly have fitted.
    next_width = _line_width(kind, plain, role, start, 1)
    return width <= _WIDEST and width + 1 + end - start >= max(_NARROWEST, _FULL_LINE * next_width)


# Without these types, callees are compiled a second time for the literal starting values.
@kernel(locals={"sign": int64, "first_word": int64, "in_quotation": boolean})
def _mark_document(
    kind: Classes,
    plain: CodePoints,
    role: Classes,
    lexicon: Lexicon,
    unspaced: bool,
    starts: Offsets,
    ends: Offsets,
    opens: Bools,
) -> None:
    """Set `opens` for the tokens of one document that follow the end of a sentence or of a line."""
    ending, in_quotation, first_word = _OPEN, False, -1
    last_start = last_end = starts[0]
    for token in range(len(starts)):
        start, end = starts[token], ends[token]
        sign = role[end - 1] if kind[start] < HAN else _NONE
        closes = sign >= _BRACKET and _closes(kind, sign, start, end, in_quotation)
        trails = closes or _STOP <= sign <= _PAUSE
        if ending == _POSSIBLY and kind[start] == UPPER:
            opens[token] = look_up(lexicon, plain, start, end) & FUNCTION_WORD != 0
        elif ending >= _PROBABLY and not trails:
            opens[token] = ending == _SURELY or _starts_afresh(
                kind, role, first_word, last_end, start, unspaced
            )
            first_word = -1
        if start - last_end > 1 or role[last_end] >= _NEWLINE:
            breaks = _line_breaks(plain, role, last_end, start)
            if breaks > 1:
                opens[token], in_quotation = True, False
            elif breaks and not (opens[token] or trails):
                opens[token] = not _is_wrapped(
                    kind, plain, role, lexicon, (last_start, last_end), (start, end)
                )

        if opens[token] or first_word < 0:
            first_word = start if HAN <= kind[start] <= LETTER else -1
        if plain[start] == _DOUBLE_QUOTE:
            in_quotation = not closes
        if _STOP <= role[end - 1] <= _ELLIPSIS:
            ending = _ending(kind, plain, role, lexicon, start, end, unspaced)
        elif not closes:
            ending = _OPEN
        last_start, last_end = start, end


@kernel
def _cap_sentences(role: Classes, starts: Offsets, inside: Bools, opens: Bools) -> None:
    """Cut sentences that are too long, outside entities, and after a late comma if there is one."""
    first = pause = latest = 0
    for token in range(1, len(starts)):
        if not inside[token]:
            latest = token
            if role[starts[token - 1]] == _PAUSE:
                pause = token
            if opens[token]:
                first = token
        if token - first >= MAX_SENTENCE_TOKENS and latest > first:
            first = pause if pause - first > MAX_SENTENCE_TOKENS // 2 else latest
            opens[first] = True


@kernel
def find_sentences(
    kind: Classes,
    plain: CodePoints,
    role: Classes,
    lexicon: Lexicon,
    unspaced: bool,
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
        first = end
        while end < len(starts) and starts[end] < text_starts[document + 1]:
            end += 1
        if raw[document] and first < end:
            own = slice(first, end)
            _mark_document(kind, plain, role, lexicon, unspaced, starts[own], ends[own], opens[own])
            _cap_sentences(role, starts[own], inside[own], opens[own])
        for token in range(first, end):
            if token == first or (opens[token] and not inside[token]):
                sentence_starts[count] = token
                count += 1
        document_starts[document + 1] = count
    sentence_starts[count] = len(starts)
    return sentence_starts[: count + 1].copy(), document_starts
