"""Each learner's case for an entity, made of the very numbers that it tags by."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nerloom.base.arrays import Floats, Ints
from nerloom.corpus.schemes import INSIDE, TagScheme
from nerloom.corpus.source import quoted
from nerloom.features.catalogue import DENSE_FAMILIES
from nerloom.features.templates import family
from nerloom.inspection.evidence import Case, Evidence
from nerloom.inspection.examples import TrainingExamples
from nerloom.inspection.wording import Sentence
from nerloom.learners.base import Instances
from nerloom.system import System


@dataclass(frozen=True)
class Question:
    """Why are the tokens from `first` to `end` of this sentence an entity with this label, or not?"""

    system: System
    sentence: Sentence
    instances: Instances
    predicted: Ints
    """The sentence's tags."""
    first: int
    end: int
    label: int
    examples: Callable[[], TrainingExamples]

    @property
    def scheme(self) -> TagScheme:
        return self.system.spec.scheme

    @cached_property
    def tags(self) -> Ints:
        """The predicted tags, changed if need be so that they spell the entity."""
        starts, wanted = self.instances.sentence_starts, [self.first, self.end, self.label]
        spans = self.scheme.decode(self.predicted, starts).tolist()
        if wanted in spans:
            return self.predicted
        clear = [span for span in spans if span[1] <= self.first or span[0] >= self.end]
        return self.scheme.encode(np.array(sorted([*clear, wanted]), np.int32), starts)

    def features(self, token: int, weights: Floats) -> Iterator[tuple[str, float]]:
        """Those that weigh anything, in words. `weights` has one for each column, then each dense block."""
        dense = [((column, 0),) for column in self.system.needs if family(column) in DENSE_FAMILIES]
        for template, weight in zip(
            [*self.system.maker.vocabulary.templates, *dense], weights.tolist(), strict=False
        ):
            if weight:
                yield self.sentence.describe(template, token), weight

    def closest_call(self, scores: Callable[[int], Any]) -> tuple[int, int, int]:
        """For learners that score token by token: the token, tag and rival with the least margin.

        A rival is any tag that would undo the entity, as going on with it would at the token after.
        """
        scheme, tags, calls = self.scheme, self.tags.tolist(), []
        for token in range(self.first, min(self.end + 1, len(tags))):
            undoes = (scheme.label_of == self.label) & (scheme.prefix_of == INSIDE)
            if token < self.end:
                undoes = np.arange(len(scheme)) != tags[token]
            before = tags[token - 1] if token else 0
            if token == self.first and scheme.label_of[before] != self.label:
                undoes &= scheme.label_of != self.label
            if self.system.learner.reads_sequences:
                undoes &= scheme.allowed[before]
            score = scores(token)
            rival = int(np.where(undoes, score, -np.inf).argmax())
            calls.append((score[tags[token]] - score[rival], token, tags[token], rival))
        return min(calls)[1:]

    def call_in_words(self, token: int, tag: int, rival: int) -> str:
        names, word = self.scheme.tags, quoted(self.sentence.text(token, token + 1))
        return f"{names[tag]} against {names[rival]} at {word}, the closest call"


def crf_case(question: Question) -> Case:
    """The best path through the entity against the best that lacks it."""
    crf: Any = question.system.learner
    parts = np.concatenate(crf.contributions(question.instances), axis=1) / crf.temperature
    scores, transitions = parts.sum(axis=1, dtype=np.float64), crf.transitions / crf.temperature
    (score, path), (rival_score, rival) = _paths_with_and_without(question, scores, transitions)
    weights = [
        pair
        for token in np.flatnonzero(path != rival).tolist()
        for pair in question.features(token, parts[token, :, path[token]] - parts[token, :, rival[token]])
    ]
    steps, rival_steps = (transitions[np.append(0, each), np.append(each, 0)].sum() for each in (path, rival))
    weights.append(("how likely each tag is after the one before", float(steps - rival_steps)))
    reason = f"Log odds against the best other reading, {_reading(question, rival, path)}:"
    return Case(reason, score - rival_score, _merged(weights))


def boosting_case(question: Question) -> Case:
    booster: Any = question.system.learner
    parts = booster.contributions(question.instances, question.tags) * booster.stumps.sharpness
    token, tag, rival = question.closest_call(lambda token: parts[token].sum(axis=0))
    differences, width = parts[token, :, tag] - parts[token, :, rival], len(question.instances.columns)
    weights = [
        *question.features(token, differences[:width]),
        ("the tags before it", float(differences[width:-1].sum())),
        ("the bias, which stands for the features that it lacks", float(differences[-1])),
    ]
    reason = f"The stumps' log odds for {question.call_in_words(token, tag, rival)}:"
    return Case(reason, float(differences.sum()), _merged(weights))


def memory_case(question: Question) -> Case:
    memory: Any = question.system.learner
    rows = question.instances.features[question.first : question.end + 1]
    found = memory.neighbours(replace(question.instances, features=rows))
    token, tag, rival = question.closest_call(
        lambda at: (votes := found[at - question.first].votes) / votes.sum()
    )
    near, examples = found[token - question.first], question.examples()
    shares = near.weights / near.votes.sum() * ((near.classes == tag) * 1 - (near.classes == rival))
    evidence = (
        examples.evidence(row, question.scheme.tags[voted], share)
        for row, voted, share in zip(near.rows.tolist(), near.classes.tolist(), shares.tolist(), strict=True)
        if share
    )
    reason = f"The nearest examples' share of the vote for {question.call_in_words(token, tag, rival)}:"
    return Case(reason, float((near.votes[tag] - near.votes[rival]) / near.votes.sum()), evidence)


CASES: dict[str, Callable[[Question], Case]] = {
    "crf": crf_case,
    "boosting": boosting_case,
    "memory": memory_case,
}


def _paths_with_and_without(question: Question, scores: Any, transitions: Floats) -> list[tuple[float, Ints]]:
    """Under BIOES, a path lacks the entity if any one of the entity's tokens has another tag."""
    tokens = np.arange(question.first, question.end)
    own = question.tags[tokens]
    forced, others = scores.copy(), []
    forced[tokens] = -np.inf
    forced[tokens, own] = scores[tokens, own]
    for token, tag in zip(tokens, own, strict=True):
        barred = scores.copy()
        barred[token, tag] = -np.inf
        others.append(_viterbi(barred, transitions))
    return [_viterbi(forced, transitions), max(others, key=lambda other: other[0])]


def _viterbi(scores: Any, transitions: Floats) -> tuple[float, Ints]:
    """The best path from O to O, and its score. The learner's own kernel cannot rule a tag out."""
    best, pointers = transitions[0] + scores[0], []
    for row in scores[1:]:
        steps = best[:, None] + transitions
        pointers.append(steps.argmax(axis=0))
        best = steps.max(axis=0) + row
    best = best + transitions[:, 0]
    path = [best.argmax()]
    for pointer in reversed(pointers):
        path.append(pointer[path[-1]])
    return float(best.max()), np.array(path[::-1], np.int32)


def _reading(question: Question, tags: Ints, instead_of: Ints) -> str:
    """The entities that only `tags` spell."""
    scheme, starts = question.scheme, question.instances.sentence_starts
    common = scheme.decode(instead_of, starts).tolist()
    names = [
        f"{quoted(question.sentence.text(first, end))} as {scheme.labels[label]}"
        for first, end, label in scheme.decode(tags, starts).tolist()
        if [first, end, label] not in common
    ]
    return " and ".join(names) or "no entity"


def _merged(weights: Iterable[tuple[str, float]]) -> list[Evidence]:
    """Features that read the same are one piece of evidence."""
    totals: dict[str, float] = defaultdict(float)
    for text, weight in weights:
        totals[text] += weight
    return [Evidence(weight, text) for text, weight in totals.items() if weight]
