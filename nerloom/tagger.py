"""What `nerloom.load` returns: a model, with the ways to look into it."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Self
from warnings import warn

from nerloom import Paths
from nerloom.corpus.batches import batches
from nerloom.corpus.document import Document
from nerloom.corpus.files import find_files
from nerloom.inspection.evidence import Explanation
from nerloom.inspection.explainer import Explainer
from nerloom.inspection.suggestion import most_informative
from nerloom.model.model import Model
from nerloom.model.rules.book import RuleBook


class Tagger(Model):
    """Finds entities, says why, and chooses what to annotate next. Threads may share one."""

    def with_rule_files(self, gazetteers: Paths, patterns: Paths, encoding: str = "utf-8") -> Self:
        """A copy with these name lists and patterns laid over it."""
        files = _files(gazetteers), _files(patterns)
        if not any(files):
            return self
        book = RuleBook.read(
            *files,
            self.language,
            self.labels,
            encoding=encoding,
            on_repair=lambda repair: warn(str(repair), stacklevel=1),
        )
        return self.with_rules([book])

    def explain(
        self,
        text: str | Document,
        *,
        expected: Iterable[str | tuple[int, int]] = (),
        label: str | None = None,
    ) -> list[Explanation]:
        """Why each entity was found, and then why each `expected` name or (start, end) was not.

        Those are weighed as `label`, or else as whichever label they come nearest to.
        """
        explainer = Explainer(self, next(batches([text]))[0])
        return explainer.explain([expected] if isinstance(expected, str) else expected, label)

    def suggest(self, texts: Iterable[str | Document], count: int = 50) -> list[Document]:
        """The `count` documents most worth annotating, best first, with the model's entities."""
        if isinstance(texts, str):
            raise TypeError("suggest takes several texts to choose from, not one.")
        return list(self.tag_many(most_informative(self, texts, count)))


def _files(paths: Paths) -> list[Path]:
    return find_files(map(Path, [paths] if isinstance(paths, str | PathLike) else paths or ()))
