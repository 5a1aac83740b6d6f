"""Cuts inside tokens, for corpora whose names lie there: "Oslo-based", "3x400m".

A model's cuts are private-use subtags of its language, as in `en-x-hyphen-digit`. So whatever is given the
language cuts as the model does.
"""

from functools import cache

import numpy as np

from nerloom.base.arrays import CodePoints, Offsets
from nerloom.base.kernels import kernel
from nerloom.text.characters import DIGIT, UPPER, Classes
from nerloom.text.tokeniser import AT, COLON, HASH, HYPHENS, SLASH, STOP, W

AT_HYPHEN, AT_DASH, AT_SLASH, AT_DIGIT = 1, 2, 4, 8
SUBTAGS = {AT_HYPHEN: "hyphen", AT_DASH: "dash", AT_SLASH: "slash", AT_DIGIT: "digit"}
PLACES = {
    AT_HYPHEN: "hyphens before letters",
    AT_DASH: "hyphens before digits",
    AT_SLASH: "slashes",
    AT_DIGIT: "digits beside letters",
}
EVERY_CUT = sum(SUBTAGS)


@cache
def cuts_of(language: str) -> int:
    subtags = language.partition("-x-")[2].split("-")
    return sum(cut for cut, subtag in SUBTAGS.items() if subtag in subtags)


def with_cuts(language: str, cuts: int) -> str:
    subtags = [subtag for cut, subtag in SUBTAGS.items() if cut & cuts]
    return "-".join([language, "x", *subtags]) if cuts else language


@kernel
def _is_address(plain: CodePoints, start: int, end: int) -> bool:
    """A URL, e-mail address, @name or #tag."""
    if plain[start] == HASH:
        return True
    for at in range(start, end):
        if plain[at] == AT or (plain[at] == COLON and plain[at + 1] == SLASH):
            return True
    is_www = end - start > 4 and plain[start] == plain[start + 1] == plain[start + 2] == W
    return is_www and plain[start + 3] == STOP


@kernel
def inner_edges(
    kind: Classes, plain: CodePoints, starts: Offsets, ends: Offsets, cuts: int
) -> tuple[Offsets, Offsets]:
    """Where `cuts` fall within the tokens, in order, and which cut each is. A sign has one on each side."""
    edges, which = np.empty(len(kind), np.int64), np.empty(len(kind), np.int64)
    count = 0
    for token in range(len(starts)):
        before = count
        for at in range(starts[token] + 1, ends[token]):
            cut, sides = 0, 2
            if UPPER <= kind[at] <= DIGIT:
                if UPPER <= kind[at - 1] <= DIGIT and (kind[at] == DIGIT) != (kind[at - 1] == DIGIT):
                    cut, sides = AT_DIGIT, 1
            elif at + 1 < ends[token] and UPPER <= kind[at + 1] <= DIGIT:
                if plain[at] in HYPHENS:
                    cut = AT_DASH if kind[at + 1] == DIGIT else AT_HYPHEN
                elif plain[at] == SLASH:
                    cut = AT_SLASH
            for side in range(sides if cut & cuts else 0):
                edges[count], which[count] = at + side, cut
                count += 1
        if count > before and _is_address(plain, starts[token], ends[token]):
            count = before
    return edges[:count].copy(), which[:count].copy()
