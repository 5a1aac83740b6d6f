"""Marks that some corpora put on every token, and that are no part of the text."""

import re

from nerloom.corpus.source import Source
from nerloom.corpus.spans import UNSPACED

_LANGUAGE = re.compile(r"(?:[a-z]{2,3}|simple)(?:-[a-z]+)*:(?!//)")
_POSITION = re.compile(r"(.+?|)([0-9]{1,3})", re.DOTALL)


def bare_forms(source: Source, forms: list[str], line: int) -> list[str]:
    """The tokens without WikiANN's "en:", or the number that the Weibo corpus gives each character."""
    if any(map(_LANGUAGE.match, forms[:20])) and _share_with_code(forms) > 0.9:
        source.repair(line, "the language code before each token was removed")
        return [form.partition(":")[2] if _LANGUAGE.match(form) else form for form in forms]
    if forms[0].endswith("0") and (characters := _without_positions(forms)):
        source.repair(line, "the number after each character, its place in the word, was removed")
        return characters
    return forms


def _share_with_code(forms: list[str]) -> float:
    return sum(_LANGUAGE.match(form) is not None for form in forms) / max(len(forms), 2)


def _without_positions(forms: list[str]) -> list[str] | None:
    """Positions count up from 0 in each word. A few tokens are longer, where a character was garbled."""
    characters, expected, regular = [], 0, 0
    for form in forms:
        if not (match := _POSITION.fullmatch(form)):
            return None
        characters.append(match[1])
        regular += len(match[1]) == 1 and int(match[2]) in (0, expected)
        expected = int(match[2]) + 1
    return characters if regular > 0.9 * len(forms) and any(map(UNSPACED.search, characters)) else None
