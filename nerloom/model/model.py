"""A loaded model: text in, entities out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from nerloom.base.arrays import select_groups
from nerloom.base.errors import InputError
from nerloom.base.threads import thread_map
from nerloom.corpus.batches import batches
from nerloom.corpus.document import Document
from nerloom.evaluation.trade import EVERYTHING
from nerloom.features.gazetteer import Gazetteer
from nerloom.features.table import Part, TokenTable
from nerloom.learners.base import Prediction
from nerloom.model.cascade import spare
from nerloom.model.folder import MANIFEST, PARTS, NewerFormat, as_damage, find_model, read_manifest
from nerloom.model.parts import load_part, makers_for
from nerloom.model.routes import Route, Share, divide
from nerloom.model.rules.base import Rules
from nerloom.model.rules.book import RuleBook
from nerloom.model.rules.format_1 import ForcedGazetteer
from nerloom.model.settling import Spans, settle
from nerloom.model.trained_on import TrainedOn
from nerloom.system import System
from nerloom.system.conditions import CONDITIONS, LONE_SENTENCE, SURE
from nerloom.text.language import base_language
from nerloom.text.segment import segment


@dataclass(frozen=True)
class Deployment:
    """How a model's parts are used."""

    language: str
    """With the cuts that the model makes in tokens, as in `en-x-hyphen`."""
    force: bool
    """Whether the `Gazetteer` part acts as rules too, as in format 1. Later models have a `RuleBook`."""
    routes: tuple[Route, ...] = ()
    """In the order in which they are tried. The sentences that take none go to the last system."""

    def at(self, threshold: float) -> Self:
        """With this threshold for the cascade, if it has one, or without that if it would take nothing."""
        routes = (
            replace(route, threshold=threshold) if route.condition == SURE else route
            for route in self.routes
            if route.condition != SURE or threshold < EVERYTHING
        )
        return replace(self, routes=tuple(routes))

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        routes = [Route(**route) for route in values.get("routes", ())]
        if lone := values.get("lone_system"):  # how the first models name their one route
            routes.append(Route(LONE_SENTENCE, lone))
        if unknown := [route.condition for route in routes if route.condition not in CONDITIONS]:
            raise NewerFormat(
                f'This model has a route for "{unknown[0]}", from a later release. Upgrade nerloom.'
            )
        return cls(values["language"], values["force"], tuple(routes))


class Model:
    """Finds entities. No call changes the result of another, so threads may share one."""

    def __init__(self, parts: Sequence[Part], deployment: Deployment, folder: Path | None = None) -> None:
        """The last part is the system that decides."""
        systems = [part for part in parts if isinstance(part, System)]
        system = systems[-1]
        self.language, self.language_with_cuts = base_language(deployment.language), deployment.language
        self.system, self.folder = system, folder
        by_name = {each.spec.name: each for each in systems}
        self._routes = [(route, by_name[route.system]) for route in deployment.routes]
        self.makers = makers_for(self.language, parts)
        forced = [part for part in parts if deployment.force and isinstance(part, Gazetteer)]
        self._own_rules: tuple[Rules, ...] = (
            *(part for part in parts if isinstance(part, RuleBook)),
            *map(ForcedGazetteer, forced),
        )
        self.overlay: tuple[Rules, ...] = ()
        """The rules that were laid over the stored model. They can be pickled, and need no file."""

    @property
    def rules(self) -> tuple[Rules, ...]:
        return *self.overlay, *self._own_rules

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(chain(self.system.spec.labels, *(each.labels for each in self.rules))))

    def with_rules(self, rules: Iterable[Rules]) -> Self:
        """A copy with further rules, which win where they match just what an earlier rule does."""
        model = object.__new__(type(self))  # `copy` would go the way of a pickle
        vars(model).update(vars(self))
        model.overlay = *rules, *self.overlay
        return model

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        folder = find_model(Path(path))
        manifest = read_manifest(folder)
        with as_damage(folder / MANIFEST):
            parts = [load_part(folder / PARTS / name) for name in manifest["parts"]]
            model = cls(parts, Deployment.from_json(manifest["deployment"]), folder)
        for part in parts:
            part.prepare()
        _ = model.trained_on
        return model

    def tag(self, text: str | Document, *, threshold: float = 0.0) -> Document:
        """The document with its entities, leaving out those with a confidence under `threshold`."""
        return self._tag_batch(next(batches([text])), threshold)[0]

    def tag_many(self, texts: Iterable[str | Document], *, threshold: float = 0.0) -> Iterator[Document]:
        """The same for a stream of any length: in order, in batches, on all cores."""
        if isinstance(texts, str):
            raise TypeError("tag_many takes several texts. Use tag for a single one.")
        return chain.from_iterable(thread_map(partial(self._tag_batch, threshold=threshold), batches(texts)))

    def table(self, documents: Sequence[Document]) -> TokenTable:
        return TokenTable(segment(documents, self.language_with_cuts), self.makers, documents)

    def shares(self, table: TokenTable) -> list[Share]:
        """Which system decides which of the table's sentences. The table is then ready for them."""
        shares = list(divide(table, self._routes, self.system))
        spare(table, shares, self.makers)
        return shares

    def predict(self, table: TokenTable) -> Prediction:
        """Each tag is numbered in the scheme of the system that chose it."""
        shares = self.shares(table)
        pieces = [share.system.learner.predict(share.instances(table)) for share in shares]
        if len(pieces) == 1:
            return pieces[0]
        rows = [select_groups(table.tokens.sentence_starts, share.sentences)[0] for share in shares]
        return Prediction.merged(pieces, rows)

    def tag_table(
        self, table: TokenTable, documents: Sequence[Document], threshold: float = 0.0
    ) -> list[Document]:
        """`documents`, which `table` was made from, with the model's entities in place of their own."""
        if not 0 <= threshold <= 1:
            raise InputError(f"threshold is {threshold}, but confidences run from 0 to 1.")
        return self.spans(table).onto(documents, table.tokens, threshold)

    def spans(self, table: TokenTable) -> Spans:
        """What stands of all that the systems and the rules propose."""
        tokens, prediction = table.tokens, self.predict(table)
        labels, layers = np.array(self.system.spec.labels, object), []
        for layer in (prediction, *prediction.inner):
            first, end, label = layer.spans.T
            layers.append(
                Spans(tokens.starts[first], tokens.ends[end - 1], labels[label], layer.span_confidence)
            )
        nesting, matches = self.system.spec.nesting, [each.propose(tokens) for each in self.rules]
        return settle(
            layers, matches, nested=len(layers) > 1, crossing=nesting.crossing, repeating=nesting.repeating
        )

    @cached_property
    def trained_on(self) -> TrainedOn:
        assert self.folder is not None
        return TrainedOn(self.folder, self.language)

    def _tag_batch(self, documents: list[Document], threshold: float) -> list[Document]:
        return self.tag_table(self.table(documents), documents, threshold)
