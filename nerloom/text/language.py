"""Which language a text is in, as far as that changes how it is cut into tokens."""

from collections.abc import Iterable

import numpy as np

from nerloom.base.arrays import code_points
from nerloom.text.characters import CLASS_COUNT, HAN, LETTER, LOWER, UPPER, character_classes

_CHINESE = "zh zho chi cmn yue wuu hak nan gan lzh"
_OTHERS_WITHOUT_SPACES = "ja jpn th tha lo lao km khm my mya bur bo bod tib dz dzo"
_KOREAN = "ko kor"  # it has spaces, but writes a name and its particle as one word
_BY_CHARACTER = frozenset(f"{_CHINESE} {_OTHERS_WITHOUT_SPACES} {_KOREAN}".split())
_SAMPLE_CHARACTERS = 1_000_000
_LETTERS_PER_HAN = 3


def base_language(language: str) -> str:
    """The code without its script or region: "zh" for "zh-Hant" and "zh_TW"."""
    return language.lower().replace("_", "-").partition("-")[0]


def by_character(language: str) -> bool:
    """Whether spaces do not show where the language's names end, so that each character is a token."""
    return base_language(language) in _BY_CHARACTER


def detect_language(texts: Iterable[str]) -> str:
    """Chinese ("zh") if the first million characters are mostly Han, else English ("en").

    A Han character says as much as several letters, so a few Latin names do not outweigh it.
    """
    counts = np.zeros(CLASS_COUNT, np.int64)
    wanted = _SAMPLE_CHARACTERS
    for text in texts:
        counts += np.bincount(character_classes()[code_points(text[:wanted])], minlength=CLASS_COUNT)
        if (wanted := wanted - len(text)) <= 0:
            break
    return "zh" if _LETTERS_PER_HAN * counts[HAN] > counts[[UPPER, LOWER, LETTER]].sum() else "en"
