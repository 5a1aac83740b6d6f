"""Which cuts a corpus needs, from its annotations and from how its text was split."""

from collections.abc import Sequence

import numpy as np

from nerloom.text.characters import DIGIT, UPPER, character_classes, folded
from nerloom.text.cuts import AT_DASH, AT_HYPHEN, AT_SLASH, EVERY_CUT, SUBTAGS, inner_edges, with_cuts
from nerloom.text.language import by_character
from nerloom.text.segment import Text, entity_offsets, segment
from nerloom.text.tokeniser import HYPHENS, SLASH
from nerloom.text.tokens import Tokens

_FEWEST_ENTITIES, _LEAST_SHARE = 2, 0.005
_FEWEST_APART, _APART_PER_JOINED = 20, 50


def learn_cuts(documents: Sequence[Text], language: str) -> str:
    """The language, with each cut that frees enough entities or that the corpus has made throughout."""
    if by_character(language):
        return language
    tokens = segment(documents, language)
    kind, plain = character_classes().take(tokens.chars), folded().take(tokens.chars)
    edges, which = inner_edges(kind, plain, tokens.starts, tokens.ends, EVERY_CUT)
    entities, apart = entity_offsets(documents, tokens.text_starts), _signs_apart(tokens)
    cuts = 0
    for cut in SUBTAGS:
        own = edges[which == cut]
        freed = np.isin(entities, own).any(axis=1).sum()
        is_needed = freed >= max(_FEWEST_ENTITIES, _LEAST_SHARE * len(entities))
        is_made = apart.get(cut, 0) >= max(_FEWEST_APART, _APART_PER_JOINED * len(own) / 2)
        cuts += cut * bool(is_needed or is_made)
    return with_cuts(language, cuts)


def _signs_apart(tokens: Tokens) -> dict[int, int]:
    """How often a sign stands alone where raw text would have it inside a token, as in "drug - induced"."""
    classes, starts, ends = character_classes(), tokens.starts, tokens.ends
    sign = np.where(ends - starts == 1, tokens.chars[starts], 0)[1:-1]
    before, after = classes[tokens.chars[ends[:-2] - 1]], classes[tokens.chars[starts[2:]]]
    hyphens = np.isin(sign, HYPHENS) & (before >= UPPER) & (after >= UPPER)
    places = {
        AT_HYPHEN: hyphens & (after != DIGIT),
        AT_DASH: hyphens & (after == DIGIT),
        AT_SLASH: (sign == SLASH) & (before == DIGIT) & (after == DIGIT),
    }
    return {cut: int(found.sum()) for cut, found in places.items()}
