"""Recognising a text that was met before, whatever its format, tokens, case or white space."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nerloom.base.arrays import Bools, Keys, Offsets, code_points, offsets_of
from nerloom.base.hashing import hash_slices
from nerloom.corpus.document import Document
from nerloom.text.characters import HAN, JOINER, character_classes, folded

_SENTENCE_MARKS = code_points(".!?。．！？")


class Mention(NamedTuple):
    """An entity, placed so that it is the same in any copy of its text."""

    piece: int
    """The key of the piece in which it starts."""
    offset: int
    """How many letters of that piece come before it."""
    name: int
    """The key of its own letters."""
    label: str


class Pieces:
    """The letters and digits of some documents, cut at each line end and each mark that may end a sentence.

    Stored models hold the keys of these pieces, so the cutting is part of the model format.
    """

    def __init__(self, documents: Sequence[Document]) -> None:
        chars = code_points("\n".join([*(document.text for document in documents), ""]))
        kinds = character_classes()[chars]
        is_letter = (kinds >= HAN) & (kinds < JOINER)
        self._letters, self._letters_before = folded()[chars[is_letter]], offsets_of(is_letter.view(np.int8))
        self._text_starts = offsets_of([len(document.text) + 1 for document in documents])
        document_starts = self._letters_before[self._text_starts]
        runs = np.union1d(document_starts, self._letters_before[:-1][np.isin(chars, _SENTENCE_MARKS)])
        self._starts = np.union1d(runs, self._letters_before[:-1][chars == ord("\n")])
        self.sizes, self.keys = np.diff(self._starts), self._keys_between(self._starts)
        self.document_of = document_starts.searchsorted(self._starts[:-1], "right") - 1
        # Formats differ in their line ends, so a piece is also known by its whole run between two marks.
        self._run_keys = self._keys_between(runs)[runs.searchsorted(self._starts[:-1], "right") - 1]

    def fingerprint(self) -> Keys:
        return np.union1d(self.keys, self._run_keys)

    def known_from(self, fingerprint: Keys) -> Bools:
        """For each piece, whether the text that has this fingerprint holds it too."""
        return np.isin(self.keys, fingerprint) | np.isin(self._run_keys, fingerprint)

    def share(self, chosen: Bools) -> float:
        """Of all letters, in the chosen pieces."""
        return float(self.sizes[chosen].sum() / max(self.sizes.sum(), 1))

    def holding(self, offsets: Offsets) -> Offsets:
        """The piece at or after each offset into the documents' texts, each followed by a newline."""
        return self._starts[:-1].searchsorted(self._letters_before[offsets], "right") - 1

    def mentions(self, annotated: Sequence[Document]) -> dict[Mention, int]:
        """The entities of any annotation of these texts, each with the number of its document."""
        rows = [(number, entity) for number, each in enumerate(annotated) for entity in each.entities]
        if not rows or not len(self.keys):
            return {}
        numbers = [number for number, _ in rows]
        starts, ends = np.array([entity[:2] for _, entity in rows]).T + self._text_starts[numbers]
        pieces, firsts = self.holding(starts), self._letters_before[starts]
        names = hash_slices(self._letters, firsts, self._letters_before[ends])
        places = (each.tolist() for each in (self.keys[pieces], firsts - self._starts[pieces], names))
        return dict(
            zip(
                map(Mention, *places, (entity.label for _, entity in rows), strict=True),
                numbers,
                strict=True,
            )
        )

    def _keys_between(self, cuts: Offsets) -> Keys:
        return hash_slices(self._letters, cuts[:-1], cuts[1:])
