"""Listed names as rules."""

from pathlib import Path
from typing import Any, Self

import numpy as np

from nerloom.features.gazetteer import Gazetteer
from nerloom.model.rules.base import Rules
from nerloom.model.settling import Spans
from nerloom.text.tokens import Tokens


class NameRules(Rules):
    kind = "name_rules"

    def __init__(self, gazetteer: Gazetteer) -> None:
        self._gazetteer, self.labels = gazetteer, gazetteer.labels

    @classmethod
    def from_gazetteer(cls, gazetteer: Gazetteer) -> Self:
        return cls(gazetteer)

    def propose(self, tokens: Tokens) -> Spans:
        rows = [
            (first, end - 1, label) for first, end, own in self._gazetteer.matches(tokens) for label in own
        ]
        firsts, lasts, labels = np.array(rows, object).reshape(-1, 3).T
        starts, ends = tokens.starts[firsts.astype(np.int64)], tokens.ends[lasts.astype(np.int64)]
        return Spans(starts, ends, labels, np.ones(len(rows), np.float32), rules="is listed as " + labels)

    def save(self, folder: Path) -> dict[str, Any]:
        return self._gazetteer.save(folder)

    @classmethod
    def load(cls, folder: Path, details: dict[str, Any]) -> Self:
        return cls(Gazetteer.load(folder, details))
