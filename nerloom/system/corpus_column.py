"""A corpus's own part-of-speech or chunk column, learnt so that other text gets the same tag set."""

from collections import Counter
from pathlib import Path
from typing import Any, Self

import numpy as np

from nerloom.base.hashing import hash_strings
from nerloom.features.table import Columns, Part, TokenTable
from nerloom.features.templates import Template
from nerloom.system import Labelled, System, SystemSpec
from nerloom.text.segment import given_column

_MOST_VALUES = 100
_LEARNER = "memory"
_SETTINGS = {"metric": "mvdm", "weighting": "gain_ratio", "k": 5, "vote": "inverse_distance"}


class CorpusColumn(Part):
    """Gives `corpus_pos` or `corpus_chunk`: the file's own values where it has them, and else a guess."""

    kind = "corpus_column"

    def __init__(self, guesser: System) -> None:
        self._guesser = guesser
        self._keys = hash_strings(guesser.spec.labels)
        self.columns = [f"corpus_{guesser.spec.name}"]
        self.needs = guesser.needs

    @classmethod
    def learn(cls, table: TokenTable, name: str, templates: tuple[Template, ...]) -> Self:
        """Each token is treated as an entity of its own, with its value as the label."""
        values = given_column(table.documents, table.tokens, name) or []
        labels = tuple(value for value, _ in Counter(values).most_common(_MOST_VALUES))
        numbers = {label: number for number, label in enumerate(labels)}
        rows = np.arange(len(values))
        spans = np.column_stack([rows, rows + 1, [numbers.get(value, 0) for value in values]])
        spec = SystemSpec(name, _LEARNER, _SETTINGS, templates, labels)
        return cls(System.fit(spec, Labelled(table, spans.astype(np.int32))))

    def compute(self, table: TokenTable, column: str) -> Columns:
        spec = self._guesser.spec
        if table.documents and (given := given_column(table.documents, table.tokens, spec.name)):
            return {column: hash_strings(given)}
        return {column: self._keys[spec.scheme.label_of[self._guesser.best_tags(table)]]}

    def save(self, folder: Path) -> dict[str, Any]:
        return self._guesser.save(folder)

    @classmethod
    def load(cls, folder: Path, details: dict[str, Any]) -> Self:
        return cls(System.load(folder, details))
