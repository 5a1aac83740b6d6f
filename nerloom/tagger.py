"""What `nerloom.load` returns: a model, with the ways to look into it."""

from collections.abc import Iterable
from functools import lru_cache, partial
from os import PathLike
from pathlib import Path
from typing import Any, Self
from warnings import warn

from nerloom import Paths
from nerloom.corpus.batches import batches
from nerloom.corpus.document import Document
from nerloom.corpus.files import find_files
from nerloom.inspection.evidence import Explanation
from nerloom.inspection.explainer import Explainer
from nerloom.inspection.suggestion import most_informative
from nerloom.model.model import Model
from nerloom.model.packing import PackedModel
from nerloom.model.rules.base import Rules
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

    def tag_frame[Frame](self, frame: Frame, column: str = "text", *, threshold: float = 0.0) -> Frame:
        """A polars or pandas frame with a column `entities` added, for the texts in `column`.

        A null text has none. A column that already has that name becomes `input_entities`.
        """
        from nerloom.corpus.frames import with_entities  # Arrow is slow to import.

        return with_entities(frame, column, partial(self.tag_many, threshold=threshold))

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the model's files, since a worker on another machine has no folder to load."""
        assert self.folder is not None
        return _unpickled, (PackedModel.of(self.folder), self.overlay)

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


def _unpickled(packed: PackedModel, overlay: tuple[Rules, ...]) -> Tagger:
    return _loaded(packed).with_rules(overlay)


@lru_cache(2)
def _loaded(packed: PackedModel) -> Tagger:
    """Once in each worker, however many tasks bring the model with them."""
    if packed.is_in_place():
        return Tagger.load(packed.folder)
    tagger = Tagger.load((copy := packed.unpack()).name)
    vars(tagger)["_temporary_folder"] = copy
    return tagger


def _files(paths: Paths) -> list[Path]:
    return find_files(map(Path, [paths] if isinstance(paths, str | PathLike) else paths or ()))
