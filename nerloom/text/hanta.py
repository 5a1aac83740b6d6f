"""Parts of speech and lemmas from HanTa: CLAWS-5 tags for English, STTS tags for German.

HanTa analyses each distinct word once, and a kernel runs its trigram search over the sentences. Its
public interface gives neither its trigram table nor P(word | tag), so pyproject.toml pins the release
whose internals are read here, and a test compares the result with its own `tag_sent`.
"""

from enum import IntEnum
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import Offsets, offsets_of
from nerloom.base.errors import InputError
from nerloom.base.kernels import kernel
from nerloom.text.language import base_language
from nerloom.text.tokens import Tokens

LogProbabilities = NDArray[np.float64]

_MODELS = {"en": "morphmodel_en.pgz", "de": "morphmodel_ger.pgz"}
LANGUAGES = tuple(_MODELS)

_EMPTY, _START, _END = range(3)  # HanTa's own numbers for the edges of a sentence
_BEAM_RANK, _BEAM_MARGIN = 6, 1.0  # and its pruning
_LONGEST_WORD = 40  # its analysis is quadratic in a word's length
_CACHED_WORDS = 1 << 17
_PLAIN_QUOTES = str.maketrans("‘’“”„", '\'\'"""')
_loading = Lock()

_NAME_TAGS = ("NP0", "NE", "FM", "UNC", "XY")
_CONTENT_TAGS = ("NN", "AJ", "ADJ", "VV")
_RAREST_WORD = -18.0  # log P(word, tag); under it, HanTa is guessing
_NAME_MARGIN = 1.0  # by which a name's log probability must lead


class Use(IntEnum):
    """What a word usually is, from the least name-like."""

    GRAMMAR = 0
    CONTENT = 1
    NAME = 2


def usual_use(word: str, language: str) -> Use:
    """A word that HanTa does not know counts as a name. In other languages, none does."""
    if (language := base_language(language)) not in _MODELS:
        return Use.CONTENT
    with _loading:
        model = _load(language)
    return model.usual_use(_legible(word))


def analyse(tokens: Tokens, language: str) -> tuple[list[str], list[str]]:
    """A tag and a lemma for each token. Those of a sentence do not depend on the other sentences."""
    if (language := base_language(language)) not in _MODELS:
        raise InputError(f'HanTa has no model for "{language}". Choose from: {", ".join(LANGUAGES)}.')
    with _loading:
        model = _load(language)
    numbers: dict[str, int] = {}
    words = np.array([numbers.setdefault(form, len(numbers)) for form in tokens.forms()], np.int64)
    forms = list(numbers)

    # Case says nothing at the start of a sentence, so there a word has other readings.
    keys = 2 * words + 1
    keys[tokens.sentence_starts[:-1]] -= 1
    distinct, rows = np.unique(keys, return_inverse=True)
    readings = [model.readings(_legible(forms[key // 2]), key % 2 == 1) for key in distinct.tolist()]
    table = np.array(list(chain.from_iterable(readings)), np.float64).reshape(-1, 2)
    lattice = offsets_of(list(map(len, readings))), table[:, 0].astype(np.int64), table[:, 1].copy()
    tags = _best_tags(model.transitions, *lattice, rows, tokens.sentence_starts)

    size = len(model.names)
    distinct, rows = np.unique(words * size + tags, return_inverse=True)
    lemmas = [model.lemma(_legible(forms[key // size]).lower(), key % size) for key in distinct.tolist()]
    return model.names[tags].tolist(), np.array(lemmas, object)[rows].tolist()


def _legible(form: str) -> str:
    """The form as HanTa knows it. An endless one is judged by its two ends."""
    if len(form) > _LONGEST_WORD:
        form = form[: _LONGEST_WORD // 2] + form[-_LONGEST_WORD // 2 :]
    return form if form.isascii() else form.translate(_PLAIN_QUOTES)


class _Model:
    """One language's tagger, with its tags numbered from 0 and bounded caches of its work on words."""

    def __init__(self, language: str) -> None:
        from HanTa import HanoverTagger

        # Given a bare name, HanTa would unpickle a file of that name in the working directory.
        self._tagger = HanoverTagger.HanoverTagger(
            str(Path(HanoverTagger.__file__).with_name(_MODELS[language]))
        )
        self._tagger.analyze_forward = lru_cache(_CACHED_WORDS)(self._tagger.analyze_forward)
        self.readings = lru_cache(_CACHED_WORDS)(self._readings)
        self.usual_use = lru_cache(_CACHED_WORDS)(self._usual_use)
        self.lemma = lru_cache(_CACHED_WORDS)(self._lemma)

        self._tags = [_EMPTY, _START, _END, *sorted(set(self._tagger.LP_wtag) - {_EMPTY, _START, _END})]
        self._numbers = {tag: number for number, tag in enumerate(self._tags)}
        self.names = np.array([self._tagger.int2tag.get(tag, "") for tag in self._tags], object)
        self.transitions = np.full((len(self._tags),) * 3, -1e6)
        for (first, second), followers in self._tagger.LP_trans_word.items():
            columns = [self._numbers[tag] for tag in followers]
            self.transitions[self._numbers[first], self._numbers[second], columns] = list(followers.values())

    def _readings(self, word: str, case_counts: bool) -> tuple[tuple[int, float], ...]:
        """The tags that a word may have, with log P(word | tag); any tag if HanTa cannot analyse it."""
        readings = self._tagger._tag_word(word, casesensitive=case_counts, conditional=True)
        known = tuple((self._numbers[tag], score) for tag, score in readings if tag in self._numbers)
        return known or tuple((number, 0.0) for number in range(_END + 1, len(self._tags)))

    def _usual_use(self, word: str) -> Use:
        readings = self._tagger.tag_word(word, cutoff=_NAME_MARGIN, casesensitive=False)
        ordinary = [tag for tag, score in readings if score > _RAREST_WORD and tag not in _NAME_TAGS]
        if not ordinary:
            return Use.NAME
        return Use.CONTENT if ordinary[0].startswith(_CONTENT_TAGS) else Use.GRAMMAR

    def _lemma(self, word: str, tag: int) -> str:
        return self._tagger.analyze(word, self.names[tag])[0]


_load = cache(_Model)


@kernel
def _best_tags(
    transitions: LogProbabilities,
    reading_starts: Offsets,
    reading_tags: Offsets,
    emissions: LogProbabilities,
    rows: Offsets,
    sentence_starts: Offsets,
) -> Offsets:
    """The tags t that maximise the sum of `transitions[t[i-2], t[i-1], t[i]] + log P(word[i] | t[i])`.

    Token i may take the readings from `reading_starts[rows[i]]` on. This is Viterbi's search over pairs of
    tags, pruned as HanTa prunes it: to the states within a margin of the sixth best.
    """
    tags = np.empty(len(rows), np.int64)
    slots = np.full(transitions.shape[:2], -1, np.int64)
    leaders = np.empty(_BEAM_RANK)
    for sentence in range(len(sentence_starts) - 1):
        states = [(0.0, _EMPTY, _START, -1)]  # score, tag before, tag, state before
        low = 0
        for token in range(sentence_starts[sentence], sentence_starts[sentence + 1]):
            high = len(states)
            leaders.fill(-np.inf)
            for state in range(low, high):
                score = states[state][0]
                for rank in range(_BEAM_RANK):
                    leaders[rank], score = max(leaders[rank], score), min(leaders[rank], score)
            for state in range(low, high):
                score, before, last, _ = states[state]
                if score < leaders[-1] - _BEAM_MARGIN:
                    continue
                for reading in range(reading_starts[rows[token]], reading_starts[rows[token] + 1]):
                    tag = reading_tags[reading]
                    new = (score + transitions[before, last, tag] + emissions[reading], last, tag, state)
                    if slots[last, tag] < 0:
                        slots[last, tag] = len(states)
                        states.append(new)
                    elif new[0] > states[slots[last, tag]][0]:
                        states[slots[last, tag]] = new
            low = high
            for state in range(low, len(states)):
                slots[states[state][1], states[state][2]] = -1
        best, best_score = low, -np.inf
        for state in range(low, len(states)):
            score, before, last, _ = states[state]
            if score + transitions[before, last, _END] > best_score:
                best, best_score = state, score + transitions[before, last, _END]
        for token in range(sentence_starts[sentence + 1] - 1, sentence_starts[sentence] - 1, -1):
            _, _, tags[token], best = states[best]
    return tags
