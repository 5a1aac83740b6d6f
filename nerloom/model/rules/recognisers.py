"""The built-in recognisers: an expression finds candidates, and a check finds the entities in each."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from nerloom.base.errors import InputError, did_you_mean
from nerloom.text.language import base_language

Span = tuple[int, int]


class Recogniser(NamedTuple):
    expression: str
    check: Callable[[str], Iterable[Span]]


# Not every script, since Chinese and Thai set no space between an address and the words around it.
_LETTERS = r"\p{Latin}\p{Cyrillic}\p{Greek}\pM"
_GAP = r"\p{Zs}"
_EMAIL = rf"[{_LETTERS}\d_][{_LETTERS}\d_.%+'-]*@(?:[{_LETTERS}\d-]+\.)+[{_LETTERS}]{{2,}}"
_URL = rf"\b(?i:(?:https?|ftps?)://|www\.)[{_LETTERS}\d\[][{_LETTERS}!#-;=?-~]*"
# With the character on either side, from which the library tells a number from a part of a code or a price.
_PHONE = rf"[\pL\p{{Sc}}]?[+＋(]{{0,2}}\d(?:[{_GAP}\p{{Pd}}()./]{{0,3}}\d){{6,}}[\pL\p{{Sc}}%]?"
_IBAN = rf"\b[A-Za-z]{{2}}\d\d(?:[{_GAP}-]?[A-Za-z\d]){{11,}}"
_CARD = rf"\b\d(?:[{_GAP}-]?\d){{12,}}\b"

_GROUP = re.compile(r"[A-Za-z0-9]+")
_MOST_GROUPS, _LONGEST_NUMBER = 12, 34
_IBAN_SHAPE = re.compile(r"[A-Za-z]{2}\d\d[A-Za-z\d ]{11,}")
_CARD_SHAPE = re.compile(
    r"(?=2[2-7]|[3-6])(\d{13,19}|(\d{4} ){3}\d{4}( \d{3})?|\d{4} \d{6} \d{4,5}|(\d{4} ){2}\d{4} \d{3})"
)
_FIGURES = re.compile(r"\d\D+\d\b|\.\d+\s|\d\s+\d*\.")
"""A lone digit, or decimals side by side. Without a prefix, many a row of figures is a valid phone number."""
_BRACKETS = {")": "(", "]": "[", "}": "{"}
_REGIONS = {
    "en": "US,GB", "de": "DE,AT,CH", "fr": "FR", "es": "ES", "it": "IT", "nl": "NL,BE", "pt": "PT,BR",
    "pl": "PL", "ru": "RU", "tr": "TR", "zh": "CN", "ja": "JP", "ko": "KR",
}  # fmt: skip


def recogniser(name: str, language: str) -> Recogniser:
    """`name` is what follows "builtin:", such as "iban" or "phone:US,CA"."""
    kind, _, regions = (part.strip() for part in name.partition(":"))
    if kind.lower() == "phone":
        regions = regions or _REGIONS.get(base_language(language), "")
        return Recogniser(_PHONE, partial(_phone_numbers, regions=_known_regions(regions)))
    if (found := _RECOGNISERS.get(name.strip().lower())) is None:
        raise InputError(f"there is no such recogniser. {did_you_mean(kind, [*_RECOGNISERS, 'phone'])}")
    return found


def _known_regions(regions: str) -> list[str]:
    from phonenumbers import SUPPORTED_REGIONS

    codes = regions.upper().replace(",", " ").split()
    if unknown := [code for code in codes if code not in SUPPORTED_REGIONS]:
        raise InputError(f"{unknown[0]} is no country code. Use those of ISO 3166, as in builtin:phone:GB.")
    return codes


def _phone_numbers(text: str, regions: list[str]) -> Iterator[Span]:
    """International numbers, and those that are valid as they are dialled within one of the regions."""
    from phonenumbers import UNKNOWN_REGION, PhoneNumberMatcher

    for region in regions or [UNKNOWN_REGION]:
        for match in PhoneNumberMatcher(text, region, max_tries=len(text)):
            if match.raw_string.lstrip("(")[0] in "+＋0" or not _FIGURES.search(match.raw_string):
                yield match.start, match.end


def _url(text: str) -> list[Span]:
    """Less the punctuation of the sentence around it."""
    end, depth = len(text), dict.fromkeys(_BRACKETS.values(), 0)
    for at, sign in enumerate(text):
        if sign in depth:
            depth[sign] += 1
        elif sign in _BRACKETS:
            depth[_BRACKETS[sign]] -= 1
            if depth[_BRACKETS[sign]] < 0:
                end = at
                break
    return [(0, len(text[:end].rstrip(".,;:!?'*`([{")))]


def _checked_numbers(text: str, shape: re.Pattern[str], is_valid: Callable[[str], bool]) -> Iterator[Span]:
    """The shortest valid runs of whole groups, since a date or another number may stand beside one."""
    groups, reached = list(_GROUP.finditer(text)), 0
    for first, opening in enumerate(groups):
        number = ""
        for group in groups[first : first + _MOST_GROUPS] if opening.start() >= reached else ():
            number = f"{number} {group[0]}".lstrip()
            if (
                len(number) < _LONGEST_NUMBER + _MOST_GROUPS
                and shape.fullmatch(number)
                and is_valid(number.replace(" ", ""))
            ):
                yield opening.start(), (reached := group.end())
                break


def _ibans(text: str) -> Iterator[Span]:
    from stdnum import iban

    return _checked_numbers(text, _IBAN_SHAPE, partial(iban.is_valid, check_country=False))


def _cards(text: str) -> Iterator[Span]:
    from stdnum import luhn

    return _checked_numbers(text, _CARD_SHAPE, luhn.is_valid)


_RECOGNISERS = {
    "email": Recogniser(_EMAIL, lambda text: [(0, len(text))]),
    "url": Recogniser(_URL, _url),
    "iban": Recogniser(_IBAN, _ibans),
    "card": Recogniser(_CARD, _cards),
}
