"""Features in words. Columns hold hashes, so a feature is told from its template and the tokens it reads."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from nerloom.corpus.schemes import TagScheme
from nerloom.corpus.source import quoted
from nerloom.features.mentions import SURENESS_STEPS
from nerloom.features.table import TokenTable
from nerloom.features.templates import Template, family
from nerloom.features.usual_tags import UNKNOWN
from nerloom.features.words import YES


@dataclass(frozen=True)
class Sentence:
    """The tokens of a table from `first` to `end`. Its methods count tokens from its own start."""

    table: TokenTable
    first: int
    end: int
    labels: tuple[str, ...]
    unit: str
    """What a token is: a word, or a character."""

    def __len__(self) -> int:
        return self.end - self.first

    def text(self, first: int, end: int) -> str:
        tokens = self.table.tokens
        return tokens.text[tokens.starts[self.first + first] : tokens.ends[self.first + end - 1]]

    def describe(self, template: Template, focus: int) -> str:
        """Such as: the word before "Siemens" is "joined"."""
        readings = [_Reading(self, column, focus, offset) for column, offset in template]
        clauses = [str(readings[0])]
        for last, reading in pairwise(readings):
            subject = f"{last.it} " if str(last).startswith(last.it) else ""
            clauses.append(str(reading).removeprefix(subject))
        return " and ".join(clauses)


@dataclass(frozen=True)
class _Reading:
    """One column, read at an offset from a token."""

    sentence: Sentence
    column: str
    focus: int
    offset: int

    def __str__(self) -> str:
        if not 0 <= self.at < len(self.sentence):
            return f"there is no {self.it.removeprefix('the ')}"
        wording = _WORDING.get(family(self.column), "the {column} of {it}")
        text = wording if isinstance(wording, str) else wording(self)
        return text.format_map(self)

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    @property
    def at(self) -> int:
        return self.focus + self.offset

    @property
    def it(self) -> str:
        focus, distance = quoted(self.sentence.text(self.focus, self.focus + 1)), abs(self.offset)
        side = "after" if self.offset > 0 else "before"
        how_far = f"{distance} " if distance > 1 else ""
        return f"the {self.unit} {how_far}{side} {focus}" if distance else focus

    @cached_property
    def form(self) -> str:
        return self.sentence.text(self.at, self.at + 1)

    @property
    def word(self) -> str:
        return quoted(self.form)

    @property
    def whole_word(self) -> str:
        """In a text tagged by character, the word that holds this one."""
        places = self.sentence.table["word_position"][self.sentence.first : self.sentence.end]
        starts = np.append(np.flatnonzero(places % 2 == 0), len(places))
        number = starts.searchsorted(self.at, "right")
        return quoted(self.sentence.text(starts[number - 1], starts[number]))

    @property
    def unit(self) -> str:
        return self.sentence.unit

    @property
    def member(self) -> str:
        """The list, label or system that the column is about."""
        return self.column.partition(":")[2]

    @property
    def key(self) -> int:
        return int(self.sentence.table[self.column][self.sentence.first + self.at])

    @property
    def size(self) -> int:
        return int(self.column[-1])

    @property
    def prefix(self) -> str:
        return quoted(self.form[: self.size])

    @property
    def suffix(self) -> str:
        return quoted(self.form[-self.size :])

    @property
    def place(self) -> str:
        return ("is inside", "starts", "ends", "is")[self.key - 1]

    @property
    def label(self) -> str:
        return self.sentence.labels[self.key - 2]

    @property
    def surest_label(self) -> str:
        return self.sentence.labels[(self.key - 2) // SURENESS_STEPS]

    @property
    def usual_tag(self) -> str:
        return TagScheme("BIOES", self.sentence.labels).tags[self.key - 2]

    @property
    def tag(self) -> str:
        system: Any = self.sentence.table.sources[self.column]
        return system.spec.scheme.tags[self.key - 1]


_Wording = str | Callable[[_Reading], str]


def _identity(reading: _Reading) -> str:
    return "{it} is {word}" if reading.offset else "the {unit} is {word}"


def _shape(reading: _Reading) -> str:
    form = reading.form
    if form.isdigit():
        return "{it} is a number"
    if form.isalpha() and len(form) > 1 and (form.istitle() or form.isupper() or form.islower()):
        return "{it} is " + (
            "capitalised" if form.istitle() else "in capitals" if form.isupper() else "in lower case"
        )
    return "{it} is shaped like {word}" if reading.offset else "the shape of {it}"


def _bit(yes: str, no: str) -> _Wording:
    return lambda reading: "{it} " + (yes if reading.key == YES else no)


def _label(some: str, none: str) -> _Wording:
    return lambda reading: "{member} tagged " + (some if reading.key > 1 else none)


def _case_elsewhere(reading: _Reading) -> str:
    names = {4: "in lower case", 8: "capitalised", 16: "in capitals"}
    cases = " and ".join(name for bit, name in names.items() if reading.key & bit)
    return f"{{it}} is {cases} elsewhere" if cases else "no other mention shows how {it} is cased"


def _case_ratio(reading: _Reading) -> str:
    how = "mostly in lower case" if reading.key < 5 else "mostly capitalised"
    return "{it} is " + {1: "rare", 5: "cased both ways"}.get(reading.key, how) + " in the raw text"


def _usual_tag(reading: _Reading) -> str:
    if reading.key == UNKNOWN:
        return "{it} is not in the training data"
    return "{it} is most often tagged {usual_tag} in the training data"


def _surest_mention(reading: _Reading) -> str:
    if reading.key == 1:
        return "{member} is sure of no other mention of {it}"
    how = ("unsure", "fairly sure", "sure")[(reading.key - 2) % SURENESS_STEPS]
    return f"{{member}} is {how} that another mention of {{it}} is {{surest_label}}"


_WORDING: dict[str, _Wording] = {
    **dict.fromkeys(("form", "lower", "character"), _identity),
    **dict.fromkeys(("shape", "case"), _shape),
    **{f"prefix{size}": "{it} begins with {prefix}" for size in range(1, 6)},
    **{f"suffix{size}": "{it} ends in {suffix}" for size in range(1, 6)},
    "length": "the length of {it}",
    "sentence_number": "how early in the document the sentence stands",
    "first_letter": "the first letter of {it}",
    **{f"last_letter{back}": "letter {size} from the end of {it}" for back in range(1, 4)},
    "capitalised": _bit("starts with a capital", "does not start with a capital"),
    "all_capitals": _bit("is in capitals", "is not in capitals"),
    "inner_capital": _bit("has a capital inside", "has no capital inside"),
    "has_digit": _bit("has a digit", "has no digit"),
    "digit_and_letter": _bit("mixes digits and letters", "does not mix digits and letters"),
    "is_initial": _bit("is an initial", "is no initial"),
    "lower_case": _bit("is in lower case", "is not in lower case"),
    "first_word": _bit("starts the sentence", "does not start the sentence"),
    "capitals_sentence": _bit("is in an all-capitals line", "is in ordinary text"),
    "case_elsewhere": _case_elsewhere,
    "first_before": "the word before the first mention of {it}",
    "first_after": "the word after the first mention of {it}",
    "first_in_document": "the document's first word",
    **dict.fromkeys(("pos", "corpus_pos"), "the part of speech of {it}"),
    "corpus_chunk": "the phrase type of {it}",
    "lemma": "the lemma of {it}",
    "word": "{it} is in {whole_word}",
    "word_position": "{it} {place} a word",
    "word_pos": "the part of speech of {whole_word}",
    "word_before": "the word before {whole_word}",
    "word_after": "the word after {whole_word}",
    "list": "{it} {place} a name on the list {member}",
    "listed": "{it} {place} a name listed as {member}",
    "seed": _bit("occurs in a name listed as {member}", "occurs in no name listed as {member}"),
    "seen": _bit("occurs in a training {member}", "occurs in no training {member}"),
    "usual_tag": _usual_tag,
    "vector": "the word vectors at and around {it}",
    "encoder": "how the encoder reads {it} in its context",
    "cluster": "the words that raw text uses like {it}",
    "case_ratio": _case_ratio,
    "tag": "{member} tagged {it} {tag}",
    "confidence": "how sure {member} is of {it}",
    "word_majority": _label("other mentions of {it} as {label}", "no other mention of {it}"),
    "surest_mention": _surest_mention,
    "entity_majority": _label("the name at {it} as {label} elsewhere", "the name at {it} nowhere else"),
    "longer_majority": _label("longer names that hold {it} as {label}", "no longer name that holds {it}"),
    "context_majority": _label("names placed like {it} as {label}", "no other name placed like {it}"),
    "entity_before": _label("the name before {it} as {label}", "no name before {it} in the sentence"),
    "entity_after": _label("the name after {it} as {label}", "no name after {it} in the sentence"),
}
"""By family of columns. A name in braces is a property of `_Reading`."""
