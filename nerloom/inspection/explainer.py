"""Explanations for the entities of a document, and for spans that were expected in it."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, partial

import numpy as np

from nerloom.base.errors import InputError, did_you_mean
from nerloom.corpus.document import Document, Entity
from nerloom.corpus.source import quoted
from nerloom.inspection.cases import CASES, Question
from nerloom.inspection.evidence import Explanation
from nerloom.inspection.examples import TrainingExamples
from nerloom.inspection.wording import Sentence
from nerloom.model.model import Model
from nerloom.text.language import by_character


class Explainer:
    """Tags one document as `Tagger.tag` does, and keeps what the model saw."""

    def __init__(self, tagger: Model, document: Document) -> None:
        self._tagger, self._text, self._table = tagger, document.text, tagger.table([document])
        self._tokens = self._table.tokens
        self._found = tagger.tag_table(self._table, [document])[0].entities
        self._system = tagger.system_for(self._table)
        self._instances = self._system.maker.instances(self._table)
        self._tags = self._system.learner.best_tags(self._instances)
        self._listed = tagger.forced.matches(self._tokens) if tagger.forced else []

    @cached_property
    def _examples(self) -> TrainingExamples:
        assert self._tagger.folder is not None
        return TrainingExamples(self._tagger.folder, self._tagger.language)

    def explain(self, expected: Iterable[str | tuple[int, int]], label: str | None) -> list[Explanation]:
        labels = self._system.spec.labels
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
        return start in self._tokens.starts and end in self._tokens.ends

    def _explain(self, entity: Entity, *, found: bool) -> Explanation:
        first = int(self._tokens.ends.searchsorted(entity.start, "right"))
        end = int(self._tokens.starts.searchsorted(entity.end))
        if rule := next(self._rules(entity, first, end), None):
            return Explanation(entity if found else entity._replace(label=""), found, rule)
        reason, score, evidence = CASES[self._system.spec.learner](self._question(first, end, entity.label))
        return Explanation(
            entity, found, reason, score, tuple(sorted(evidence, key=lambda at: -abs(at.weight)))
        )

    def _rules(self, entity: Entity, first: int, end: int) -> Iterator[str]:
        """What decides before the learner is heard."""
        tokens = self._tokens
        if not self._is_whole(entity.start, entity.end):
            forms = ", ".join(map(quoted, tokens.forms()[first:end])) or "none"
            yield f"An entity is made of whole tokens, and the tokens here are: {forms}."
        if ((first < tokens.sentence_starts) & (tokens.sentence_starts < end)).any():
            yield "A sentence ends within it, and an entity never crosses sentences."
        for listed_first, listed_end, labels in self._listed:
            if listed_first < end and first < listed_end:
                name = quoted(self._text[tokens.starts[listed_first] : tokens.ends[listed_end - 1]])
                yield f"{name} is listed as {' and '.join(labels)}, and this model tags every listed name."

    def _question(self, first: int, end: int, label: str) -> Question:
        system, starts = self._system, self._tokens.sentence_starts
        number = starts.searchsorted(first, "right") - 1
        opening, closing = starts[number : number + 2].tolist()
        unit = "character" if by_character(self._tagger.language) else "word"
        return Question(
            system,
            Sentence(self._table, opening, closing, system.spec.labels, unit),
            self._instances.sentences(np.arange(len(starts) - 1) == number),
            self._tags[opening:closing],
            first - opening,
            end - opening,
            system.spec.labels.index(label),
            lambda: self._examples,
        )
