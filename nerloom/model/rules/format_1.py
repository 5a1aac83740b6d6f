"""The forced lists of a format-1 model, which kept neither the case of its names nor ids."""

import numpy as np

from nerloom.features.gazetteer import Gazetteer
from nerloom.model.settling import Spans
from nerloom.text.tokens import Tokens


class ForcedGazetteer:
    def __init__(self, gazetteer: Gazetteer) -> None:
        self._gazetteer, self.labels = gazetteer, gazetteer.labels

    def propose(self, tokens: Tokens) -> Spans:
        rows = [
            (tokens.starts[first], tokens.ends[end - 1], label)
            for first, end, labels in self._gazetteer.matches(tokens)
            for label in labels
        ]
        starts, ends, labels = np.array(rows, object).reshape(-1, 3).T
        sure = np.ones(len(rows), np.float32)
        return Spans(
            starts.astype(np.int64), ends.astype(np.int64), labels, sure, rules="is listed as " + labels
        )
