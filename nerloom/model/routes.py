"""Routes: a model sends each sentence to one of its systems, by a condition."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import Bools, group_of, select_groups
from nerloom.features.table import TokenTable
from nerloom.learners.base import Instances
from nerloom.system import System
from nerloom.system.conditions import CONDITIONS


@dataclass(frozen=True)
class Route:
    """As a model stores it: the sentences that meet the condition go to the system."""

    condition: str
    system: str
    threshold: float = 0.0
    """For a condition that takes one."""


class Share(NamedTuple):
    """One system's share of a table."""

    system: System
    sentences: Bools
    condition: str = ""
    """That of the route by which they came, if any."""

    def instances(self, table: TokenTable) -> Instances:
        """For its sentences alone. Columns are made just for the documents that hold any, as context."""
        if self.sentences.all():
            return self.system.maker.instances(table)
        document_of = group_of(table.tokens.document_starts)
        documents = np.zeros(len(table.tokens.document_starts) - 1, np.bool_)
        documents[document_of[self.sentences]] = True
        chosen = self.sentences[documents[document_of]]
        return self.system.maker.instances(table.of_documents(documents), None if chosen.all() else chosen)


def divide(table: TokenTable, routes: Iterable[tuple[Route, System]], otherwise: System) -> Iterator[Share]:
    """A sentence takes the first route whose condition it meets. A system with none has no share."""
    left = np.ones(len(table.tokens.sentence_starts) - 1, np.bool_)
    for route, system in routes:
        if (taken := left & CONDITIONS[route.condition].holds(table, system, route.threshold)).any():
            yield Share(system, taken, route.condition)
            left = left & ~taken
            if not left.any():
                return
    yield Share(otherwise, left)


def assessed(table: TokenTable, shares: Sequence[Share]) -> dict[str, NDArray[Any]]:
    """`Learner.assess` for every token, each by the system whose share it is in."""
    measures: dict[str, NDArray[Any]] = {}
    for share in shares:
        rows, _ = select_groups(table.tokens.sentence_starts, share.sentences)
        for name, values in share.system.learner.assess(share.instances(table)).items():
            measures.setdefault(name, np.zeros(len(table), values.dtype))[rows] = values
    return measures
