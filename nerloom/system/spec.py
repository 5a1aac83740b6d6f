"""What a system is to be, before it is trained."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from nerloom.base.arrays import Floats, Ints, Keys
from nerloom.corpus.nesting import FLAT, Nesting
from nerloom.corpus.schemes import TagScheme
from nerloom.features import mentions
from nerloom.features.guesses import guess_columns
from nerloom.features.table import Columns, Derived, TokenTable
from nerloom.features.templates import Template, columns_of, position
from nerloom.learners import learner_class


@dataclass(frozen=True)
class SystemSpec:
    """All that training needs to know of a system."""

    name: str
    learner: str
    settings: dict[str, Any]
    templates: tuple[Template, ...]
    labels: tuple[str, ...]
    seed: int = 0
    nesting: Nesting = FLAT

    @cached_property
    def scheme(self) -> TagScheme:
        return TagScheme(learner_class(self.learner).scheme_name, self.labels)

    @property
    def needs(self) -> list[str]:
        return columns_of(self.templates)

    @property
    def tag_column(self) -> str:
        return f"tag:{self.name}"

    @property
    def confidence_column(self) -> str:
        return f"confidence:{self.name}"

    @property
    def columns(self) -> list[str]:
        """All that it makes for the systems that build on it."""
        inner = [f"inner_tag:{self.name}"] * (self.nesting.layers > 1)
        return [self.tag_column, self.confidence_column, *inner, *self.mentions.columns]

    def guess_columns(self, tags: Ints, confidence: Floats, inner: Ints | None = None) -> dict[str, Keys]:
        return guess_columns(self.name, tags, confidence, inner)

    @property
    def mentions(self) -> Derived:
        """The columns that follow from `guess_columns`."""
        return Derived([f"{each.name}:{self.name}" for each in mentions.FAMILIES], self._mention_columns)

    def within(self, window: int | None) -> Self:
        if window is None:
            return self
        return replace(
            self, templates=tuple(each for each in self.templates if abs(position(each)) <= window)
        )

    def tuned(self, choice: dict[str, Any]) -> Self:
        """With the settings that tuning chose, among which may be the window."""
        settings = {name: value for name, value in choice.items() if name != "window"}
        return replace(self, settings=self.settings | settings).within(choice.get("window"))

    def _mention_columns(self, table: TokenTable) -> Columns:
        spans = self.scheme.decode(table[self.tag_column].astype(np.int32) - 1, table.tokens.sentence_starts)
        return mentions.mention_columns(
            table, spans, table[self.confidence_column], len(self.labels), self.name
        )

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        templates = tuple(tuple((name, offset) for name, offset in each) for each in values["templates"])
        nesting = Nesting(**values.get("nesting", {}))
        return replace(cls(**values), templates=templates, labels=tuple(values["labels"]), nesting=nesting)
