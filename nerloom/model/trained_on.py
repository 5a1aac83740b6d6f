"""Which text a model has learnt from, by the hashes that it holds."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from nerloom.base.arrays import Bools, Keys, group_of
from nerloom.corpus.document import Document
from nerloom.corpus.pieces import Pieces
from nerloom.corpus.splits import sentence_keys
from nerloom.model.folder import FORMAT_1_TRAINED_ON, TRAINED_ON
from nerloom.text.segment import segment
from nerloom.text.tokens import GivenTokens, Tokens


class TrainedOn:
    def __init__(self, folder: Path, language: str) -> None:
        self._by_pieces, self._language = (folder / TRAINED_ON).exists(), language
        self._keys: Keys = np.load(folder / (TRAINED_ON if self._by_pieces else FORMAT_1_TRAINED_ON))

    def pieces(self, documents: Sequence[Document], pieces: Pieces) -> Bools:
        """For each piece of these documents, whether the model was trained on it."""
        if self._by_pieces:
            return pieces.known_from(self._keys)
        known = np.zeros(len(pieces.keys), np.bool_)
        for tokens in self._tokenisations(documents):
            in_known = np.isin(sentence_keys(tokens), self._keys)[group_of(tokens.sentence_starts)]
            words = [start for start in tokens.starts[in_known].tolist() if tokens.text[start].isalnum()]
            known[pieces.holding(np.array(words, np.int64))] = True
        return known

    def documents(self, documents: Sequence[Document]) -> Bools:
        """For each document, whether the model was trained on most of it."""
        pieces = Pieces(documents)
        votes = np.where(self.pieces(documents, pieces), pieces.sizes, -pieces.sizes)
        return np.bincount(pieces.document_of, votes, len(documents)) > 0

    def share_found_in(self, documents: Sequence[Document]) -> float:
        """How much of what the model was trained on these documents hold."""
        if self._by_pieces:
            return float(np.isin(self._keys, Pieces(documents).fingerprint()).mean())
        keys = np.concatenate(list(map(sentence_keys, self._tokenisations(documents))))
        return float(np.isin(self._keys, keys).mean())

    def _tokenisations(self, documents: Sequence[Document]) -> Iterator[Tokens]:
        """A model of format 1 knows its sentences by their tokens, which depend on the file's format."""
        yield segment(documents, self._language)
        yield segment([Document(each.text) for each in documents], self._language)
        yield segment(
            [Document(each.text, tokens=_as_spaced(each.text)) for each in documents], self._language
        )


def _as_spaced(text: str) -> GivenTokens:
    """The tokens and sentences of a text that was joined from a token a line."""
    starts, ends = np.array([word.span() for word in re.finditer(r"\S+", text)], np.int32).reshape(-1, 2).T
    breaks = starts.searchsorted([0, *(line.end() for line in re.finditer("\n", text)), len(text)])
    return GivenTokens(starts, ends, np.unique(breaks).astype(np.int32))
