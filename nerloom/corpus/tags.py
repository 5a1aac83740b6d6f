"""Tags as files spell them, in any scheme."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from nerloom.base.arrays import Ints, Offsets
from nerloom.corpus.schemes import BEGIN, END, INSIDE, OUTSIDE, SINGLE, find_spans
from nerloom.corpus.source import Source, quoted

OUTSIDE_TAGS = frozenset(("O", "o", "_"))
PREFIXED = re.compile(r"([BIMELSU])[-_](.*)", re.IGNORECASE | re.ASCII | re.DOTALL)
SUFFIXED = re.compile(r"(.+)[-_]([BIMELSU])")
BRACKETS = re.compile(r"(?=.*[*)])(?=.*[*(])((?:\([^\s()*]++)*+)\*?(\)*+)")
"""OntoNotes opens an entity with "(PER*", closes it with "*)", and has "(PER)" for one word."""
NO_LABEL = frozenset((*OUTSIDE_TAGS, "", "-"))
BETWEEN_TAGS = re.compile(r"[\s,;|]+")
UNTYPED_LABEL = "ENTITY"
_FEW_TOKENS = 20
_INTEGER = re.compile(r"-?[0-9]{1,9}")
_PREFIXES = {"B": BEGIN, "I": INSIDE, "M": INSIDE, "E": END, "L": END, "S": SINGLE, "U": SINGLE}


def is_tag(value: str) -> bool:
    """Whether the value is a tag on its face, unlike a bare label or an integer."""
    return value in OUTSIDE_TAGS or PREFIXED.fullmatch(value) is not None


def is_joined(value: str) -> bool:
    """Whether the value is several tags."""
    tags = BETWEEN_TAGS.split(value)
    return len(tags) > 1 and all(map(is_tag, tags))


def whole_tag(prefix: str, label: str) -> str:
    return prefix if prefix in NO_LABEL and label in NO_LABEL else f"{prefix}-{label}"


def is_integer(value: str) -> bool:
    return _INTEGER.fullmatch(value) is not None


def plain_label(label: str) -> str:
    """The label with its accents composed, so that two that look the same are the same."""
    return unicodedata.normalize("NFC", label.strip())


def factorise[Value](values: Sequence[Value]) -> tuple[list[Value], Ints]:
    """The distinct values in order of appearance, and each value's number, so that work is done once."""
    numbers = {value: number for number, value in enumerate(dict.fromkeys(values))}
    return list(numbers), np.fromiter(map(numbers.__getitem__, values), np.int32, len(values))


def tagged_spans(
    source: Source, tags: Sequence[str], lines: Ints, sentence_starts: Offsets, column: str
) -> tuple[Ints, list[str]]:
    """Rows of (first token, end token, label), and the labels. `column` names the tags in messages."""
    distinct, numbers = factorise(tags)
    if any(tag[:1] == "(" and BRACKETS.fullmatch(tag) for tag in distinct):
        return _bracketed_spans(source, tags, lines, sentence_starts)
    counts = np.bincount(numbers, minlength=len(distinct))
    try:
        parsed = _parse(distinct, counts.tolist(), source.options.labels, column)
    except _BadTag as error:
        number, message = error.args
        raise source.error(int(lines[np.argmax(numbers == number)]), message) from None
    labels = sorted({label for _, label in parsed if label})
    number_of = {label: number for number, label in enumerate(labels)}
    table = np.array([(prefix, number_of.get(label, -1)) for prefix, label in parsed], np.int32)
    spans = find_spans(table[numbers, 0], table[numbers, 1], sentence_starts)
    unopened = spans[np.isin(table[numbers[spans[:, 0]], 0], (INSIDE, END)), 0]
    # In IO and IOB1 that is how most entities start; elsewhere it hints at a slip or a stray blank line.
    if 2 * len(unopened) < len(spans):
        for line in lines[unopened].tolist():
            source.repair(line, "a tag that continues no entity was read as starting one")
    return spans, labels


def _bracketed_spans(
    source: Source, tags: Sequence[str], lines: Ints, sentence_starts: Offsets
) -> tuple[Ints, list[str]]:
    spans, labels = [], dict[str, int]()
    for first, end in pairwise(sentence_starts.tolist()):
        opened: list[tuple[int, str]] = []
        for at in range(first, end):
            if tags[at] == "*" or tags[at] in NO_LABEL:
                continue
            if match := BRACKETS.fullmatch(tags[at]):
                opened += [(at, plain_label(label)) for label in match[1].split("(")[1:]]
            if not match or len(match[2]) > len(opened):
                remedy = 'Open an entity with "(PER*", and close it with "*)".'
                raise source.error(int(lines[at]), f"{quoted(tags[at])} does not fit the brackets. {remedy}")
            for _ in match[2]:
                start, label = opened.pop()
                spans.append((start, at + 1, labels.setdefault(label, len(labels))))
        if opened:
            raise source.error(int(lines[opened[0][0]]), 'an entity is never closed. End it with "*)".')
    spans.sort(key=lambda span: (span[0], -span[1]))
    return np.array(spans, np.int32).reshape(-1, 3), list(labels)


class _BadTag(Exception):
    """Holds the number of a distinct tag, and what is wrong with it."""


def _parse(tags: list[str], counts: list[int], names: Sequence[str], column: str) -> list[tuple[int, str]]:
    """Each distinct tag's prefix and label. The style of most named tokens is the file's."""
    if all(map(is_integer, tags)):
        tags = [_look_up(number, int(tag), names, column) for number, tag in enumerate(tags)]
    tags = _prefixes_first(tags, counts)
    named = {tag: count for tag, count in zip(tags, counts, strict=True) if tag not in OUTSIDE_TAGS}
    if named.keys() <= _PREFIXES.keys() and "B" in named:
        tags = [f"{tag}-{UNTYPED_LABEL}" if tag in named else tag for tag in tags]
        return [_parse_one(number, tag, prefixed=True) for number, tag in enumerate(tags)]
    with_prefix = sum(count for tag, count in named.items() if is_tag(tag))
    prefixed = 2 * with_prefix >= sum(named.values()) or any(tag[:2] in ("B-", "I-") for tag in named)
    if not prefixed and len(named) == len(tags) and sum(counts) > _FEW_TOKENS and all(tags):
        raise _BadTag(
            0,
            f"{column} has neither O nor B-LABEL, so it holds classes such as {quoted(tags[0])}, and not "
            "entity tags. Name the column that has the tags or spans with `tag_column`.",
        )
    return [_parse_one(number, tag, prefixed) for number, tag in enumerate(tags)]


def _prefixes_first(tags: list[str], counts: list[int]) -> list[str]:
    """B-PER for PER-B, where that is the file's style. Korean corpora in it have a hyphen for O."""
    found = [SUFFIXED.fullmatch(tag) for tag in tags]
    votes = [
        count if match and tag[:2] not in ("B-", "I-") else -count
        for tag, match, count in zip(tags, found, counts, strict=True)
        if tag not in NO_LABEL
    ]
    if sum(votes) <= 0:
        return tags
    return [
        f"{match[2]}-{match[1]}" if match else "O" if tag == "-" else tag
        for tag, match in zip(tags, found, strict=True)
    ]


def _parse_one(number: int, tag: str, prefixed: bool) -> tuple[int, str]:
    if tag in OUTSIDE_TAGS:
        return OUTSIDE, ""
    if not tag:
        raise _BadTag(number, "a token has no tag. Add one (O if it is not a name).")
    if is_joined(tag):
        remedy = 'Give each token one; or, for a sentence on each row, head the columns "text" and "tags".'
        raise _BadTag(number, f"{quoted(tag)} is several tags. {remedy}")
    if not prefixed and not is_integer(tag):
        return INSIDE, plain_label(tag)
    if not (match := PREFIXED.fullmatch(tag)):
        raise _BadTag(number, f"{quoted(tag)} is not a tag like the others. Write the letter O, or B-LABEL.")
    if not match[2].strip():
        raise _BadTag(number, f"the tag {quoted(tag)} has no label. Complete it, as in {tag}PER.")
    return _PREFIXES[match[1].upper()], plain_label(match[2])


def _look_up(number: int, tag: int, names: Sequence[str], column: str) -> str:
    if not names:
        raise _BadTag(
            number,
            f"{column} holds integers, whose meaning differs between data sets. "
            "List the tags in order with `labels`, as in --labels O,B-PER,I-PER.",
        )
    if not 0 <= tag < len(names):
        raise _BadTag(number, f"{column} holds {tag}, but `labels` lists only tags 0 to {len(names) - 1}.")
    return names[tag]
