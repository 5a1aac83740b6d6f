"""Which language a text is in, as far as that changes how it is cut into tokens."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from nerloom.base.arrays import code_points
from nerloom.text.characters import CLASS_COUNT, HAN, LETTER, LOWER, UPPER, character_classes

_CHINESE = "zh zho chi cmn yue wuu hak nan gan lzh"
_OTHERS_WITHOUT_SPACES = "ja jpn th tha lo lao km khm my mya bur bo bod tib dz dzo"
_KOREAN = "ko kor"  # it has spaces, but writes a name and its particle as one word
_BY_CHARACTER = frozenset(f"{_CHINESE} {_OTHERS_WITHOUT_SPACES} {_KOREAN}".split())
_SAMPLE_CHARACTERS = 1_000_000
_LETTERS_PER_HAN = 3
_PASSAGE_CHARACTERS, _MOST_PASSAGES = 1_000, 40
_COUNTED_AS_ENGLISH = frozenset(("en", "pcm", "sco"))
"""Headlines and tweets in English pass for Nigerian Pidgin or Scots."""
_NO_LANGUAGE = "zxx"


class Language(NamedTuple):
    code: str
    reason: str
    """Why it was taken. It holds no corpus text."""


def base_language(language: str) -> str:
    """The code without its script or region: "zh" for "zh-Hant" and "zh_TW"."""
    return language.lower().replace("_", "-").partition("-")[0]


def by_character(language: str) -> bool:
    """Whether spaces do not show where the language's names end, so that each character is a token."""
    return base_language(language) in _BY_CHARACTER


def detect_language(texts: Iterable[str]) -> str:
    return choose_language(None, texts).code


def choose_language(setting: str | None, texts: Iterable[str]) -> Language:
    """The language that is set, or else that of the first million characters, or else English."""
    if setting:
        return Language(setting, "`language` says so")
    sample = _sample(texts)
    chars = code_points(sample)
    counts = np.bincount(character_classes()[chars], minlength=CLASS_COUNT)
    kana = np.count_nonzero((chars >= ord("ぁ")) & (chars <= ord("ゖ")))
    # A Han character says as much as several letters, so a few Latin names do not outweigh it.
    if _LETTERS_PER_HAN * counts[HAN] > counts[[UPPER, LOWER, LETTER]].sum():
        if 5 * kana > counts[HAN]:
            return Language("ja", "the text is mostly Han characters and kana")
        return Language("zh", "the text is mostly Han characters")
    starts = range(0, len(sample), _PASSAGE_CHARACTERS)
    starts = starts[:: ceil(len(starts) / _MOST_PASSAGES) or 1]
    votes = Counter(filter(None, (_identify(sample[at : at + _PASSAGE_CHARACTERS]) for at in starts)))
    # English wins a tie, and a few odd passages among tables of figures decide nothing.
    code = max(["en", *votes], key=votes.__getitem__)
    if not votes[code] or 4 * votes[code] < len(starts):
        return Language("en", "the text is too short or too mixed to tell")
    return Language(code, f"it was recognised in {votes[code]} of {len(starts)} sampled passages")


def _sample(texts: Iterable[str]) -> str:
    pieces, wanted = [], _SAMPLE_CHARACTERS
    for text in texts:
        pieces.append(text[:wanted])
        if (wanted := wanted - len(text)) <= 0:
            break
    return " ".join(pieces)


def _identify(passage: str) -> str | None:
    """The language that is likelier than all others together. Chinese is told by its script alone."""
    code, probability = _identifier().classify(passage)
    if probability <= 0.5 or code in (_NO_LANGUAGE, *_CHINESE.split()):
        return None
    return "en" if code in _COUNTED_AS_ENGLISH else code


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
