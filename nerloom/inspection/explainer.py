"""Explanations for the entities of a document, and for spans that were expected in it."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from nerloom.base.arrays import Floats, Offsets
from nerloom.base.errors import InputError, did_you_mean
from nerloom.corpus.document import Document, Entity
from nerloom.corpus.source import quoted
from nerloom.features.catalogue import describe
from nerloom.features.templates import Template
from nerloom.features.wording import Sentence
from nerloom.inspection.evidence import Explanation
from nerloom.inspection.examples import TrainingExamples
from nerloom.learners.evidence import Case, Claim, Evidence
from nerloom.model.model import Model
from nerloom.model.settling import TENTATIVE
from nerloom.text.language import by_character


@dataclass(frozen=True)
class _Narrator:
    sentence: Sentence
    templates: tuple[Template, ...]
    examples: Callable[[], TrainingExamples]

    def quote(self, first: int, end: int) -> str:
        return quoted(self.sentence.text(first, end))

    def features(self, token: int, weights: Floats) -> Iterator[tuple[str, float]]:
        for template, weight in zip(self.templates, weights.tolist(), strict=False):
            if weight:
                yield describe(template, self.sentence, token), weight

    def example(self, row: int, tag: str, weight: float) -> Evidence:
        return self.examples().evidence(row, tag, weight)


class Explainer:
    """Tags one document as `Tagger.tag` does, and keeps what the model saw."""

    def __init__(self, tagger: Model, document: Document) -> None:
        self._tagger, self._text, self._table = tagger, document.text, tagger.table([document])
        self._tokens = self._table.tokens
        spans = tagger.spans(self._table)
        self._found = spans.onto([document], self._tokens)[0].entities
        rules = () if spans.rules is None else zip(self._found, spans.rules, strict=True)
        self._ruled = [(entity, rule) for entity, rule in rules if rule]
        # Each share with its instances, and each sentence's number within that share.
        self._shares = [
            (share, share.instances(self._table), np.cumsum(share.sentences) - 1)
            for share in tagger.shares(self._table)
        ]
        self._labels = tagger.system.spec.labels
        self._current: tuple[int, Callable[[Claim], Case]] | None = None

    @cached_property
    def _examples(self) -> TrainingExamples:
        assert self._tagger.folder is not None
        return TrainingExamples(self._tagger.folder, self._tagger.language_with_cuts)

    @cached_property
    def _tentative(self) -> dict[tuple[int, int], str]:
        """By start and end, the rule of each match that stands only if a system agrees."""
        proposed = (each.propose(self._tokens) for each in self._tagger.rules)
        return {
            (int(spans.starts[row]), int(spans.ends[row])): spans.rules[row]
            for spans in proposed
            if spans.rules is not None
            for row in np.flatnonzero(spans.confidence == TENTATIVE)
        }

    def explain(self, expected: Iterable[str | tuple[int, int]], label: str | None) -> list[Explanation]:
        labels = self._labels
        if label is not None and label not in labels:
            raise InputError(f"The model has learnt no label {quoted(label)}. {did_you_mean(label, labels)}")
        found = {entity[:2] for entity in self._found if label in (None, entity.label)}
        missing = {place for each in expected for place in self._places(each)} - found
        explanations = [self._explain(entity, found=True) for entity in self._found]
        for start, end in sorted(missing):
            entities = (
                Entity(start, end, name, self._text[start:end]) for name in ([label] if label else labels)
            )
            explanations.append(
                max(map(partial(self._explain, found=False), entities), key=lambda each: each.score)
            )
        return explanations

    def _places(self, expected: str | tuple[int, int]) -> list[tuple[int, int]]:
        """Where a name stands as whole tokens or, failing that, where it first stands."""
        if not isinstance(expected, str):
            start, end = expected
            if not 0 <= start < end <= len(self._text):
                raise InputError(f"{start}-{end} is no span of a text with {len(self._text)} characters.")
            return [(start, end)]
        name = expected.strip()
        if not name or name not in self._text:
            raise InputError(f"{quoted(expected)} is not in the text. Spell it as it stands there.")
        places = [match.span() for match in re.finditer(re.escape(name), self._text)]
        return [place for place in places if self._is_whole(*place)] or places[:1]

    def _is_whole(self, start: int, end: int) -> bool:
        return _holds(self._tokens.starts, start) and _holds(self._tokens.ends, end)

    def _explain(self, entity: Entity, *, found: bool) -> Explanation:
        first = int(self._tokens.ends.searchsorted(entity.start, "right"))
        end = int(self._tokens.starts.searchsorted(entity.end))
        if rule := next(self._rules(entity, first, end), None):
            return Explanation(entity if found else entity._replace(label=""), found, rule)
        number = self._sentence_of(first)
        opening = int(self._tokens.sentence_starts[number])
        claim = Claim(first - opening, end - opening, self._labels.index(entity.label))
        reason, score, evidence = self._cases(number)(claim)
        if not found and (rule := self._tentative.get(entity[:2])):
            reason = f"It {rule}, but may be an ordinary word here, so the model decides. {reason}"
        heaviest_first = tuple(sorted(evidence, key=lambda at: -abs(at.weight)))
        system = next(share.system for share, *_ in self._shares if share.sentences[number])
        return Explanation(entity, found, reason, score, heaviest_first, system.spec.name)

    def _rules(self, entity: Entity, first: int, end: int) -> Iterator[str]:
        """What decides before the learner is heard."""
        following = bisect_right(self._ruled, entity.start, key=lambda ruled: ruled[0].end)
        for ruled, rule in self._ruled[following : following + 1]:
            # In a nested model, a system's span may stand around a rule's, or inside it.
            if ruled.start < entity.end and (entity.confidence is None or entity == ruled):
                yield f"{quoted(ruled.text)} {rule}, and rules outrank what the model has learnt."
        if not self._is_whole(entity.start, entity.end):
            forms = ", ".join(quoted(self._text_of(at, at + 1)) for at in range(first, end)) or "none"
            yield f"An entity is made of whole tokens, and the tokens here are: {forms}."
        if self._sentence_of(first) < self._sentence_of(end - 1):
            yield "A sentence ends within it, and an entity never crosses sentences."

    def _text_of(self, first: int, end: int) -> str:
        return self._text[self._tokens.starts[first] : self._tokens.ends[end - 1]]

    def _sentence_of(self, token: int) -> int:
        return int(self._tokens.sentence_starts.searchsorted(token, "right")) - 1

    def _cases(self, number: int) -> Callable[[Claim], Case]:
        """From the system that the sentence is routed to. Claims come in order, so one sentence is kept."""
        if self._current is None or self._current[0] != number:
            share, instances, numbers = next(each for each in self._shares if each[0].sentences[number])
            rows = instances.sentence_starts[numbers[number] : numbers[number] + 2].tolist()
            opening, closing = self._tokens.sentence_starts[number : number + 2].tolist()
            unit = "character" if by_character(self._tagger.language) else "word"
            sentence = Sentence(self._table, opening, closing, self._labels, unit)
            narrator = _Narrator(sentence, share.system.maker.templates, lambda: self._examples)
            self._current = number, share.system.learner.cases(instances.excerpt(*rows), narrator)
        return self._current[1]


def _holds(ordered: Offsets, value: int) -> bool:
    return bool(ordered.searchsorted(value) < ordered.searchsorted(value, "right"))
