"""Routes: a model sends each sentence to one of its systems, by a condition."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nerloom.base.arrays import Bools, group_of
from nerloom.features.table import TokenTable
from nerloom.learners.base import Instances
from nerloom.system import System
from nerloom.system.conditions import CONDITIONS, LONE_SENTENCE, Condition

__all__ = ["CONDITIONS", "LONE_SENTENCE", "Route", "Share", "divide"]


@dataclass(frozen=True)
class Route:
    """As a model stores it: the sentences that meet the condition go to the system."""

    condition: str
    system: str


class Share(NamedTuple):
    """One system's share of a table."""

    system: System
    sentences: Bools

    def instances(self, table: TokenTable) -> Instances:
        """For its sentences alone. Columns are made just for the documents that hold any, as context."""
        if self.sentences.all():
            return self.system.maker.instances(table)
        document_of = group_of(table.tokens.document_starts)
        documents = np.zeros(len(table.tokens.document_starts) - 1, np.bool_)
        documents[document_of[self.sentences]] = True
        chosen = self.sentences[documents[document_of]]
        return self.system.maker.instances(table.of_documents(documents), None if chosen.all() else chosen)


def divide(
    table: TokenTable, routes: Iterable[tuple[Condition, System]], otherwise: System
) -> Iterator[Share]:
    """A sentence takes the first route whose condition it meets. A system with none has no share."""
    left = np.ones(len(table.tokens.sentence_starts) - 1, np.bool_)
    for condition, system in routes:
        if (taken := left & condition.holds(table)).any():
            yield Share(system, taken)
            left = left & ~taken
            if not left.any():
                return
    yield Share(otherwise, left)
