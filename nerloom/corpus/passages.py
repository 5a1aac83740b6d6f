"""Stretches of a corpus, with the words around them and their place in the user's files."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nerloom.base.arrays import Ints
from nerloom.corpus.document import Document, Entity, Line
from nerloom.corpus.source import line_at
from nerloom.text.tokens import Tokens

_MOST_CHARACTERS = 200


class Passage(NamedTuple):
    before: str
    text: str
    after: str
    file: str
    line: Line


@dataclass(frozen=True)
class Passages:
    """Documents and their tokens. Offsets here count through all the documents, as in `tokens.text`."""

    tokens: Tokens
    documents: Sequence[Document] = ()
    """Without them, passages have no file and line."""

    def entities_at(self, spans: Ints, labels: Sequence[str]) -> list[Entity]:
        """For rows of (first token, end token, label)."""
        starts, ends = self.tokens.starts[spans[:, 0]].tolist(), self.tokens.ends[spans[:, 1] - 1].tolist()
        return [
            Entity(start, end, labels[label], self.tokens.text[start:end])
            for start, end, label in zip(starts, ends, spans[:, 2].tolist(), strict=True)
        ]

    def around(self, start: int, end: int, reach: int = 12) -> Passage:
        """With up to `reach` tokens of its sentence on each side."""
        tokens = self.tokens
        first = min(int(tokens.ends.searchsorted(start, "right")), len(tokens) - 1)
        last = max(int(tokens.starts.searchsorted(end)) - 1, first)
        opening = tokens.sentence_starts[tokens.sentence_starts.searchsorted(first, "right") - 1]
        closing = tokens.sentence_starts[tokens.sentence_starts.searchsorted(last, "right")] - 1
        left = max(tokens.starts[max(opening, first - reach)], start - _MOST_CHARACTERS)
        right = min(tokens.ends[min(closing, last + reach)], end + _MOST_CHARACTERS)
        before = ("…" if left > tokens.starts[opening] else "") + tokens.text[left:start]
        after = tokens.text[end:right] + ("…" if right < tokens.ends[closing] else "")
        return Passage(before, tokens.text[start:end], after, *self._place(start))

    def _place(self, offset: int) -> tuple[str, Line]:
        if not self.documents:
            return "", 0
        number = int(self.tokens.text_starts.searchsorted(offset, "right")) - 1
        document = self.documents[number]
        return document.source, line_at(document, offset - self.tokens.text_starts[number])


def joined_entities(documents: Sequence[Document]) -> list[Entity]:
    """The documents' entities, with offsets as `Passages` counts them."""
    entities, origin = [], 0
    for document in documents:
        for start, end, label, text, confidence, id in document.entities:
            entities.append(Entity(origin + start, origin + end, label, text, confidence, id))
        origin += len(document.text) + 1
    return entities
