"""A user's lists and patterns together: read from files, stored in a model, or applied without one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from nerloom.corpus.batches import batches
from nerloom.corpus.document import Document
from nerloom.corpus.labels import Renaming
from nerloom.corpus.name_lists import Case, NameList, read_name_lists, spelt_as
from nerloom.corpus.source import Repair
from nerloom.features.table import Columns, Part, TokenTable
from nerloom.model.rules.base import Rules
from nerloom.model.rules.names import NameRules
from nerloom.model.rules.patterns import Pattern, PatternRules
from nerloom.model.settling import Spans, settle
from nerloom.text.segment import segment
from nerloom.text.tokens import Tokens


class RuleBook(Part):
    """A part of a model that makes no column, and proposes spans instead."""

    kind = "rules"
    columns = ()

    def __init__(self, names: NameRules | None, patterns: Sequence[Pattern], language: str) -> None:
        self._names, self._patterns, self.language = names, patterns, language
        self._kinds: list[Rules] = [names] if names else []
        if patterns:
            self._kinds.append(PatternRules(patterns, language))
        self.labels = list(dict.fromkeys(label for each in self._kinds for label in each.labels))

    @classmethod
    def build(cls, lists: Sequence[NameList], patterns: Sequence[Pattern], language: str) -> Self:
        """There must be a list or a pattern."""
        return cls(NameRules.build(lists, language) if lists else None, patterns, language)

    @classmethod
    def read(
        cls,
        list_files: Sequence[Path],
        pattern_files: Sequence[Path],
        language: str,
        labels: Sequence[str] = (),
        *,
        case: Case = "auto",
        encoding: str = "utf-8",
        rename: Renaming | None = None,
        on_repair: Callable[[Repair], object] = lambda _: None,
    ) -> Self:
        """A label takes its case from `labels`, if it is among them. Patterns are always in UTF-8."""
        from nerloom.model.rules.pattern_files import read_patterns  # A stored model needs no YAML.

        patterns, phrases = read_patterns(pattern_files)
        lists = [
            replace(each, case=case) for each in read_name_lists(list_files, encoding, on_repair=on_repair)
        ]

        def label_of(given: str) -> str:
            return spelt_as((rename or {}).get(given, given) or "", labels)

        return cls.build(
            [replace(each, label=label) for each in (*lists, *phrases) if (label := label_of(each.label))],
            [each._replace(label=label) for each in patterns if (label := label_of(each.label))],
            language,
        )

    def propose(self, tokens: Tokens) -> Spans:
        return Spans.joined([each.propose(tokens) for each in self._kinds])

    def apply(self, texts: Iterable[str | Document]) -> Iterator[Document]:
        """Each document with what the rules alone find as its entities, so without tentative matches."""
        for batch in batches(texts):
            tokens = segment(batch, self.language)
            yield from settle([], [self.propose(tokens)]).onto(batch, tokens)

    def compute(self, table: TokenTable, column: str) -> Columns:
        return {}

    def save(self, folder: Path) -> dict[str, Any]:
        if self._names:
            self._names.save(folder)
        return {
            "labels": self.labels,
            "language": self.language,
            "has_names": bool(self._names),
            "patterns": self._patterns,
        }

    @classmethod
    def load(cls, folder: Path, details: dict[str, Any]) -> Self:
        names = NameRules.load(folder, details["language"]) if details["has_names"] else None
        return cls(names, list(map(Pattern._make, details["patterns"])), details["language"])
