"""What every kind of rule has in common."""

from abc import abstractmethod
from collections.abc import Sequence

from nerloom.features.table import Columns, Part, TokenTable
from nerloom.model.settling import Spans
from nerloom.text.tokens import Tokens


class Rules(Part):
    """A part of a model that makes no column, and proposes spans instead."""

    columns = ()
    labels: Sequence[str]

    @abstractmethod
    def propose(self, tokens: Tokens) -> Spans:
        """Every match, whether or not it overlaps another."""

    def compute(self, table: TokenTable, column: str) -> Columns:
        return {}
