"""A model as a component of a spaCy pipeline: `nlp.add_pipe("nerloom", config={"model": ".nerloom"})`.

spaCy imports this module for every pipeline that it makes, so the tagger is imported only when it is used.
"""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import filter_spans, minibatch

import nerloom

if TYPE_CHECKING:
    from nerloom.corpus.document import Entity
    from nerloom.tagger import Tagger

_DEFAULTS = {"threshold": 0.0, "gazetteers": [], "patterns": [], "spans_key": "sc", "overwrite": False}


@Language.factory(
    "nerloom", default_config=_DEFAULTS, assigns=["doc.ents", "doc.spans", "token.ent_iob", "token.ent_type"]
)
def make_recogniser(
    nlp: Language,
    name: str,
    model: str,
    threshold: float,
    gazetteers: str | list[str],
    patterns: str | list[str],
    spans_key: str,
    overwrite: bool,
) -> object:
    return Recogniser(Path(model).absolute(), threshold, gazetteers, patterns, spans_key, overwrite)


@dataclass(eq=False)
class Recogniser:
    """Puts all entities in `doc.spans[spans_key]`, and the outermost in `doc.ents`."""

    model: Path
    threshold: float
    gazetteers: str | list[str]
    patterns: str | list[str]
    spans_key: str
    overwrite: bool
    """Whether to discard what earlier components found. If not, their entities win where they overlap."""

    @cached_property
    def tagger(self) -> Tagger:
        """Loaded at first use, since a saved pipeline brings its own model only after it is made."""
        return nerloom.load(self.model, gazetteers=self.gazetteers, patterns=self.patterns)

    @property
    def labels(self) -> tuple[str, ...]:
        """spaCy asks for them before `from_disk`, when the model may not be where the config says."""
        try:
            return self.tagger.labels
        except nerloom.InputError:
            return ()

    def __getstate__(self) -> dict[str, Any]:
        """For `n_process`. Each process loads the version that this one has, whichever is live by then."""
        settings = {name: value for name, value in vars(self).items() if name != "tagger"}
        return settings | {"model": self.tagger.folder}

    def __call__(self, doc: Doc) -> Doc:
        return self._annotated(doc, self.tagger.tag(doc.text, threshold=self.threshold).entities)

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            tagged = self.tagger.tag_many([doc.text for doc in batch], threshold=self.threshold)
            yield from (self._annotated(doc, each.entities) for doc, each in zip(batch, tagged, strict=True))

    def to_disk(self, path: Path, *, exclude: Iterable[str] = ()) -> None:
        """With a copy of the model, so that the saved pipeline works anywhere."""
        folder = self.tagger.folder
        assert folder
        if folder.resolve() != Path(path).resolve():
            shutil.copytree(folder, path, dirs_exist_ok=True)

    def from_disk(self, path: Path, *, exclude: Iterable[str] = ()) -> Self:
        self.model = Path(path).absolute()
        vars(self).pop("tagger", None)
        return self

    def _annotated(self, doc: Doc, entities: list[Entity]) -> Doc:
        scored = [(span, each.confidence) for each in entities if (span := _span(doc, each)) is not None]
        spans, scores = [span for span, _ in scored], [score for _, score in scored]
        earlier = [] if self.overwrite else list(doc.ents)
        taken = {token for span in earlier for token in range(span.start, span.end)}
        free = [span for span in spans if taken.isdisjoint(range(span.start, span.end))]
        doc.set_ents([*earlier, *filter_spans(free)], default="outside")
        if not self.overwrite and (group := doc.spans.get(self.spans_key)):
            spans, scores = [*group, *spans], [*group.attrs.get("scores", [None] * len(group)), *scores]
        doc.spans[self.spans_key] = SpanGroup(doc, name=self.spans_key, attrs={"scores": scores}, spans=spans)
        return doc


def _span(doc: Doc, entity: Entity) -> Span | None:
    """A span holds whole tokens, so an entity that ends inside one of spaCy's is widened to its edge."""
    return doc.char_span(
        entity.start, entity.end, entity.label, alignment_mode="expand", span_id=entity.id or 0
    )
