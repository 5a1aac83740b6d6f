"""Regular expressions and built-in recognisers as rules. RE2 runs them, and never backtracks."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import re2

from nerloom.base.arrays import Offsets
from nerloom.base.errors import InputError
from nerloom.corpus.source import quoted
from nerloom.model.rules.recognisers import Span, recogniser
from nerloom.model.settling import Spans
from nerloom.text.characters import DIGIT, LETTER, LOWER, MARK, UPPER, character_classes
from nerloom.text.language import by_character
from nerloom.text.tokens import Tokens

BUILT_IN = "builtin:"
_ENTITY_GROUP = b"entity"
_MAY_BE_ANCHORED = re.compile(r"(?<!\[)\^|\\\[\^|\$|\\[AzC]")
_NO_CHARACTER = 0xFF


class Pattern(NamedTuple):
    label: str
    expression: str
    """Or BUILT_IN and the name of a recogniser."""


class _Text:
    """A batch as RE2 reads it: in UTF-8, with a byte that nothing matches after each document."""

    def __init__(self, tokens: Tokens, language: str) -> None:
        self.text, self._tokens = tokens.text, tokens
        self._letters = (UPPER, LOWER, MARK) if by_character(language) else (UPPER, LOWER, MARK, LETTER)
        encoded = np.frombuffer(bytearray(tokens.text, "utf-8", "surrogatepass"), np.uint8)
        self._opens = encoded & 0xC0 != 0x80
        self.bytes_before: Offsets = np.append(np.flatnonzero(self._opens), len(encoded))
        self._bounds = self.bytes_before[tokens.text_starts]
        encoded[self._bounds[1:] - 1] = _NO_CHARACTER
        self.encoded = encoded.tobytes()

    @cached_property
    def documents(self) -> list[tuple[int, bytes]]:
        """Each one's first byte in the batch, and its bytes."""
        return [(start, self.encoded[start : end - 1]) for start, end in pairwise(self._bounds.tolist())]

    @cached_property
    def _characters_before(self) -> Offsets:
        return np.append(0, np.cumsum(self._opens))

    def span(self, match: Any, origin: int, group: int = 0) -> Span:
        start, end = match.span(group)
        return self._characters_before.item(origin + start), self._characters_before.item(origin + end)

    def is_mid_word(self, at: int) -> bool:
        """Between two letters or two digits. The text ends with a newline, which index -1 reads too."""
        before, after = (character_classes().item(ord(self.text[each])) for each in (at - 1, at))
        return before == after == DIGIT or (before in self._letters and after in self._letters)


class _Search:
    def __init__(self, expression: str, language: str) -> None:
        self._check = None
        if expression.startswith(BUILT_IN):
            expression, self._check = recogniser(expression.removeprefix(BUILT_IN), language)
        self._first, self._longest = _compiled(expression), _compiled(expression, longest=True)
        self._group = self._first.groupindex.get(_ENTITY_GROUP, 0)
        self._by_document = bool(_MAY_BE_ANCHORED.search(expression))

    def spans(self, text: _Text) -> Iterator[Span]:
        for origin, encoded in text.documents if self._by_document else [(0, text.encoded)]:
            if self._check is None:
                yield from self._whole_words(text, origin, encoded)
                continue
            for match in self._first.finditer(encoded):
                start, end = text.span(match, origin)
                yield from (
                    (start + first, start + last) for first, last in self._check(text.text[start:end])
                )

    def _whole_words(self, text: _Text, origin: int, encoded: bytes) -> Iterator[Span]:
        """Matches that cut no word or number in two, without the white space at their edges."""
        at = 0
        while at < len(encoded) and (match := self._first.search(encoded, at)):
            start, end = text.span(match, origin)
            if text.is_mid_word(end) and not text.is_mid_word(start):  # as "Ltd|Ltda" does in "Ltda"
                match = self._longest.match(encoded, match.start())
                _, end = text.span(match, origin)
            if start == end or text.is_mid_word(start) or text.is_mid_word(end):
                end = start + 1
                while end < len(text.text) and text.is_mid_word(end):
                    end += 1
            elif match.start(self._group) >= 0:
                first, last = text.span(match, origin, self._group)
                if name := text.text[first:last].strip():
                    yield (first := text.text.index(name[0], first)), first + len(name)
            at = text.bytes_before.item(end) - origin


class PatternRules:
    def __init__(self, patterns: Sequence[Pattern], language: str) -> None:
        self._patterns, self._language = patterns, language
        self._searches = [_Search(each.expression, language) for each in patterns]
        self.labels = list(dict.fromkeys(each.label for each in patterns))
        self._labels = np.array([each.label for each in patterns], object)
        rules = [f"matches the {each.label} pattern {quoted(each.expression)}" for each in patterns]
        self._rules = np.array(rules, object)

    def __reduce__(self) -> tuple[type, tuple[Sequence[Pattern], str]]:
        return type(self), (self._patterns, self._language)

    def propose(self, tokens: Tokens) -> Spans:
        text = _Text(tokens, self._language)
        rows = [
            (*span, number) for number, search in enumerate(self._searches) for span in search.spans(text)
        ]
        starts, ends, numbers = np.array(rows, np.int64).reshape(-1, 3).T
        return Spans(
            starts, ends, self._labels[numbers], np.ones(len(rows), np.float32), rules=self._rules[numbers]
        )


def check_pattern(expression: str) -> None:
    """Raises an InputError with the cause and the remedy, for the reader to add the place."""
    _Search(expression, "")
    if "\b" in expression:
        raise InputError(r"in double quotes, \b is a backspace. Use single quotes.")
    if not expression.startswith(BUILT_IN) and _compiled(expression).fullmatch(b""):
        raise InputError("it matches empty text. Use + in place of *, or drop a ? or |.")


def _compiled(expression: str, *, longest: bool = False) -> Any:
    options = re2.Options()
    options.log_errors, options.longest_match = False, longest
    try:
        return re2.compile(expression.encode(errors="surrogatepass"), options)
    except re2.error as error:
        cause = quoted(error.args[0].decode(errors="replace"))
        raise InputError(
            f"RE2 cannot use it: {cause}. Its syntax is Python's without look-around and back-references. "
            "To tag only a part of a match, write that part as (?P<entity>...)."
        ) from None
