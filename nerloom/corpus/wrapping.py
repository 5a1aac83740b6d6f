"""Telling prose that was wrapped at some width from a file with a text on each line."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from unicodedata import east_asian_width

from nerloom.corpus.spans import UNSPACED

_NARROWEST, _WIDEST = 30, 132
_USUAL_WIDTHS = range(60, 81)
_SLACK = 0.1
"""The share of the width by which a line may fall short: some tools even out lines, and people edit them."""
_CLOSERS = r"""["'”’»)\]」』）]*"""
_ENDS_SENTENCE = re.compile(rf"[.!?…。！？]\s?{_CLOSERS}$")
_HOLDS_STOP = re.compile(rf"(?:[.!?]{_CLOSERS}\s|[。！？])\s*\S")


def is_wrapped_prose(lines: Sequence[str]) -> bool:
    """Whether lines break in mid-sentence just where the next word would not have fitted."""
    lines = [line.rstrip() for line in lines]
    widths = sorted(_width(line) for line in lines if " " in line.strip() or UNSPACED.search(line))
    # A few lines, such as those with an address, may stick out.
    if not widths or not _NARROWEST <= (width := widths[-1 - (len(widths) + 17) // 25]) <= _WIDEST:
        return False
    breaks = [(line, after) for line, after in pairwise(lines) if line and after]
    unfinished = [(line, after) for line, after in breaks if not _ENDS_SENTENCE.search(line)]
    run_on = [
        after.lstrip()
        for line, after in unfinished
        if _width(f"{line} {_first_word(after)}") > width * (1 - _SLACK)
    ]
    filled = [line.lstrip() for line in lines if line]
    if not run_on or _start_alike(filled):
        return False
    # In a text with capitals, a line that starts without one needs a reason.
    in_lower_case = sum(after.lstrip()[0].islower() for _, after in breaks)
    explained = sum(after[0].islower() for after in run_on)
    if filled[0][0].isupper() and explained >= max(2, 0.8 * in_lower_case):
        return True
    if len(run_on) < max(0.8 * len(unfinished), 0.5 * len(breaks)):
        return False
    has_stops = _ENDS_SENTENCE.search(filled[-1]) is not None or any(map(_HOLDS_STOP.search, filled))
    if len(run_on) < 3:
        return has_stops and (width in _USUAL_WIDTHS or (explained > 0 and filled[0][0].isupper()))
    return has_stops or not _same_case(filled)


def _width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + sum(east_asian_width(each) in "WF" for each in line)


def _first_word(line: str) -> str:
    word = line.split(maxsplit=1)[0]
    return word[0] if UNSPACED.search(word) else word


def _start_alike(lines: list[str]) -> bool:
    """As the lines of a log or a list do, and those that a program filled in. A quotation's mark aside."""
    words = (_first_word(line.lstrip("> \t") or line) for line in lines)
    openings = Counter(
        word if word.isdigit() and len(word) < 3 else re.sub(r"\d+", "0", word) for word in words
    )
    return max(openings.values()) > max(2, len(lines) / 2)


def _same_case(lines: list[str]) -> bool:
    return len({line[0].isupper() for line in lines}) == 1
