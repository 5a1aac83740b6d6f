"""What every kind of rule has in common."""

from collections.abc import Sequence
from typing import Protocol

from nerloom.model.settling import Spans
from nerloom.text.tokens import Tokens


class Rules(Protocol):
    @property
    def labels(self) -> Sequence[str]: ...

    def propose(self, tokens: Tokens) -> Spans:
        """Every match, whether or not it overlaps another."""
