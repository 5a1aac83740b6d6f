"""Tag schemes: spans of tokens as one tag a token, and back."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from nerloom.base.arrays import Bools, Ints, Offsets

SchemeName = Literal["IOB1", "IOB2", "BIOES"]
OUTSIDE, BEGIN, INSIDE, END, SINGLE = range(5)
PREFIXES = "OBIES"
_PREFIXES_USED = {"IOB1": (BEGIN, INSIDE), "IOB2": (BEGIN, INSIDE), "BIOES": (BEGIN, INSIDE, END, SINGLE)}


def find_spans(prefixes: Ints, labels: Ints, sentence_starts: Offsets) -> Ints:
    """Rows of (first token, end token, label), by conlleval's rule, which reads any scheme.

    `prefixes` holds OUTSIDE to SINGLE, and `labels` is -1 outside. An illegal sequence is no error:
    a tag that cannot continue the entity before it starts a new one.
    """
    cut = np.zeros(len(labels) + 1, np.bool_)
    cut[:-1] = (prefixes == BEGIN) | (prefixes == SINGLE)
    cut[1:-1] |= (prefixes[:-1] >= END) | (labels[:-1] != labels[1:])
    cut[sentence_starts] = True
    cuts = cut.nonzero()[0]
    named = labels[cuts[:-1]] >= 0
    spans = np.empty((np.count_nonzero(named), 3), np.int32)
    spans[:, 0] = cuts[:-1][named]
    spans[:, 1] = cuts[1:][named]
    spans[:, 2] = labels[spans[:, 0]]
    return spans


@dataclass(frozen=True)
class TagScheme:
    """The numbered tags of some labels. Tag 0 is O; then come each label's prefixes, in BIES order."""

    name: SchemeName
    labels: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.prefix_of)

    @cached_property
    def prefix_of(self) -> Ints:
        return np.array([OUTSIDE, *_PREFIXES_USED[self.name] * len(self.labels)], np.int32)

    @cached_property
    def label_of(self) -> Ints:
        """Each tag's label number, and -1 for O."""
        return np.array([-1, *np.repeat(range(len(self.labels)), len(_PREFIXES_USED[self.name]))], np.int32)

    @cached_property
    def tags(self) -> list[str]:
        named = zip(self.prefix_of[1:], self.label_of[1:], strict=True)
        return ["O", *(f"{PREFIXES[prefix]}-{self.labels[label]}" for prefix, label in named)]

    @cached_property
    def allowed(self) -> Bools:
        """`allowed[a, b]`: may tag b follow tag a? Both edges of a sentence count as O."""
        before, after = self.prefix_of[:, None], self.prefix_of[None, :]
        same_label = self.label_of[:, None] == self.label_of[None, :]
        if self.name == "BIOES":
            is_open = (before == BEGIN) | (before == INSIDE)
            continues = (after == INSIDE) | (after == END)
            return np.where(is_open, continues & same_label, ~continues)
        return same_label | (after != (BEGIN if self.name == "IOB1" else INSIDE))

    def encode(self, spans: Ints, sentence_starts: Offsets) -> Ints:
        """A tag a token, for ordered rows of (first token, end token, label) that stay within sentences."""
        first, end, label = spans.T
        before_label = len(_PREFIXES_USED[self.name]) * label
        steps = np.zeros(sentence_starts[-1] + 1, np.int32)
        steps[first] += before_label + INSIDE
        steps[end] -= before_label + INSIDE
        tags = np.cumsum(steps[:-1], dtype=np.int32)
        if self.name == "IOB1":
            touches = (first[1:] == end[:-1]) & (label[1:] == label[:-1])
            touches &= ~np.isin(first[1:], sentence_starts)
            tags[first[1:][touches]] = before_label[1:][touches] + BEGIN
            return tags
        tags[first] = before_label + BEGIN
        if self.name == "BIOES":
            tags[end - 1] = before_label + np.where(end - first == 1, SINGLE, END)
        return tags

    def decode(self, tags: Ints, sentence_starts: Offsets) -> Ints:
        """Rows of (first token, end token, label)."""
        return find_spans(self.prefix_of[tags], self.label_of[tags], sentence_starts)
