"""What an encoder reads at once: whole sentences of one document, with headlines recased."""

import json
from collections import Counter
from dataclasses import dataclass
from hashlib import blake2b
from itertools import compress, pairwise
from pathlib import Path
from typing import Self

import numpy as np

from nerloom.base.arrays import Bools, Offsets, group_of, offsets_of
from nerloom.features.codings import NO, YES
from nerloom.features.table import TokenTable
from nerloom.text.language import by_character

PASSAGE_TOKENS = 200
LEAST_CONTEXT = 40
"""The tokens that a passage keeps, where only some of its sentences are wanted."""
_FILE = "passages.json"


@dataclass(frozen=True)
class EncoderInput:
    keys: list[str]
    """A digest of each passage of a table, in order. It is all that a passage's states depend on."""
    words: dict[str, list[str]]
    """Each distinct passage's tokens, which start with a space where the encoder is to see one."""

    @classmethod
    def of(cls, table: TokenTable, language: str, tokens: Bools | None = None) -> Self:
        """With `tokens`, the passages hold those alone."""
        spelt, starts = _spaced(table, _recased(table), language), passage_starts(table)
        if tokens is not None:
            spelt, starts = (
                list(compress(spelt, tokens)),
                np.unique(np.flatnonzero(tokens).searchsorted(starts)),
            )
        runs = [spelt[first:end] for first, end in pairwise(starts.tolist())]
        keys = [blake2b(json.dumps(run).encode(), digest_size=12).hexdigest() for run in runs]
        return cls(keys, dict(zip(keys, runs, strict=True)))

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_text(json.dumps(vars(self)))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / _FILE).read_bytes()))


def with_context(table: TokenTable, sentences: Bools) -> Bools:
    """The tokens of these sentences. Those of one passage are each other's context.

    Where that is too little, the passage's nearest other sentences join them, earlier ones first.
    """
    starts, kept = table.tokens.sentence_starts, sentences.copy()
    sizes = np.diff(starts)
    for first, end in pairwise(starts.searchsorted(passage_starts(table)).tolist()):
        wanted = first + np.flatnonzero(sentences[first:end])
        lacking = LEAST_CONTEXT - sizes[wanted].sum()
        if len(wanted) and lacking > 0:
            others = first + np.flatnonzero(~sentences[first:end])
            others = others[np.abs(others[:, None] - wanted).min(axis=1).argsort(stable=True)]
            kept[others[offsets_of(sizes[others])[:-1] < lacking]] = True
    return kept.repeat(sizes)


def passage_starts(table: TokenTable) -> Offsets:
    """A document is divided into equal shares, and a sentence goes to the one that holds its middle."""
    starts, document = table.tokens.sentence_starts, group_of(table.tokens.document_starts)
    length = np.diff(table.tokens.document_token_starts)[document]
    middle = (starts[:-1] + starts[1:]) // 2 - table.tokens.document_token_starts[document]
    share_count = np.ceil(length / PASSAGE_TOKENS).astype(np.int64)
    share = middle * share_count // length
    opens = (np.diff(document, prepend=-1) != 0) | (np.diff(share, prepend=-1) != 0)
    return np.append(starts[:-1][opens], len(table))


def _recased(table: TokenTable) -> list[str]:
    """Encoders know few words in capitals, so a headline's are spelt as the rest of its document does."""
    forms = table.tokens.forms()
    shouted = table["capitals_sentence"] == YES
    telling = ~shouted & (table["first_word"] == NO)
    for document in np.unique(table.tokens.document_of[shouted]):
        rows = np.arange(*table.tokens.document_token_starts[document : document + 2])
        counts = Counter(forms[row] for row in rows[telling[rows]])
        usual = {form.upper(): form for form, _ in reversed(counts.most_common())}
        for row in rows[shouted[rows]]:
            forms[row] = usual.get(forms[row]) or forms[row].title()
    return forms


def _spaced(table: TokenTable, forms: list[str], language: str) -> list[str]:
    """Words are all set apart, since tokenised files no longer say which of them touched."""
    tokens = table.tokens
    apart = np.ones(len(table), bool)
    if by_character(language):
        apart[1:] = tokens.starts[1:] > tokens.ends[:-1]
        apart[tokens.sentence_starts[:-1]] = True
    return [" " * space + form for space, form in zip(apart.tolist(), forms, strict=True)]
