"""Whether words that are listed with capitals stand as a name in the text: "Apple", but not "an apple"."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from nerloom.base.arrays import Bools, Offsets
from nerloom.text.characters import HAN, LOWER, character_classes
from nerloom.text.hanta import Use, usual_use
from nerloom.text.tokens import Tokens

_WORD = re.compile(r"[^\W_]+")


def stands_as_name(
    names: Sequence[str], firsts: Offsets, as_listed: Bools, tokens: Tokens, language: str
) -> Bools:
    """For matches that start at the tokens `firsts`.

    A name with a word that is nothing but a name does so in any case. One made of ordinary words needs
    its listed spelling or a telling capital, and one made of words such as "will" and "us" needs both.
    """
    uses, capital_first, capital_later = np.array([_traits(name, language) for name in names], np.int8).T
    kind = character_classes()[tokens.chars[tokens.starts]]
    words_before, lower_before = (np.append(0, np.cumsum(each)) for each in (kind >= HAN, kind == LOWER))
    sentence = tokens.sentence_starts.searchsorted(firsts, "right")
    opening, closing = tokens.sentence_starts[sentence - 1], tokens.sentence_starts[sentence]
    # Every sentence opens with a capital, and in a heading every word may have one.
    has_capital = (capital_later > 0) | ((capital_first > 0) & (words_before[firsts] > words_before[opening]))
    tells = has_capital & (lower_before[closing] > lower_before[opening])
    return (uses == Use.NAME) | np.where(uses == Use.GRAMMAR, as_listed & tells, as_listed | tells)


@lru_cache(1 << 16)
def _traits(name: str, language: str) -> tuple[Use, bool, bool]:
    """The use of its most name-like word, and whether it has a capital at its start, and after that."""
    words = _WORD.findall(name.lower())
    is_all_cased = all(map(str.islower, "".join(words)))  # An ordinary word has no digit, and no Han.
    use = max((usual_use(word, language) for word in words), default=Use.NAME) if is_all_cased else Use.NAME
    return use, name[0].isupper(), name[1:] != name[1:].lower()
