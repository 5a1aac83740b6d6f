"""The CRF's case for an entity: the best path through it, against the best that lacks it."""

from itertools import count

import numpy as np

from nerloom.base.arrays import Doubles, Floats, Ints
from nerloom.corpus.schemes import TagScheme
from nerloom.learners.crf.lattice import BACKWARD, FORWARD, POTENTIAL
from nerloom.learners.evidence import Case, Claim, Narrator, merged

Detour = dict[int, int]
"""A path, as its tags for a run of tokens. Elsewhere it is the best path."""


class Readings:
    """The paths through one sentence. Each is read off Viterbi's lattice until it rejoins the best path."""

    def __init__(
        self,
        best: Ints,
        lattice: Doubles,
        parts: Floats,
        transitions: Floats,
        scheme: TagScheme,
        narrator: Narrator,
    ) -> None:
        """`lattice` is from `best_masses`, and `parts` is (tokens, features, tags)."""
        self._best, self._parts, self._transitions = best, parts, transitions
        self._scheme, self._narrator = scheme, narrator
        with np.errstate(divide="ignore"):
            planes = np.log(lattice[[FORWARD, BACKWARD, POTENTIAL], 1:-1, : len(scheme)])
        self._into, self._out_of, own = planes
        through = self._into + self._out_of - own
        self._regret = through.max(axis=1, keepdims=True) - through
        """(tokens, tags): how far the best path through that tag is behind the best of all."""

    def case(self, claim: Claim) -> Case:
        """Under BIOES, a path lacks the entity if any one of the entity's tokens has another tag."""
        size = claim.end - claim.first
        own = self._scheme.encode(np.array([[0, size, claim.label]], np.int32), np.array([0, size]))
        regret = self._regret[claim.first : claim.end].copy()
        regret[np.arange(size), own] = np.inf
        at, tag = divmod(int(regret.argmin()), len(self._scheme))
        detours = (
            self._completed(dict(enumerate(own.tolist(), claim.first))),
            self._completed({claim.first + at: tag}),
        )
        first, end = self._whole_entities(min(map(min, detours)), max(map(max, detours)) + 1)
        path, rival = (
            np.array([each.get(at, self._best[at]) for at in range(first, end)]) for each in detours
        )

        weights = [
            pair
            for at in np.flatnonzero(path != rival).tolist()
            for pair in self._narrator.features(
                first + at, self._parts[first + at, :, path[at]] - self._parts[first + at, :, rival[at]]
            )
        ]
        steps = self._steps(path, first, end) - self._steps(rival, first, end)
        weights.append(("how likely each tag is after the one before", steps))
        reason = f"Log odds against the best other reading, {self._in_words(rival, path, first)}:"
        return Case(reason, sum(weight for _, weight in weights), merged(weights))

    def _completed(self, tags: Detour) -> Detour:
        """The best path that has these tags."""
        sides = (
            (min(tags), -1, self._into, self._transitions.T),
            (max(tags), 1, self._out_of, self._transitions),
        )
        for edge, step, masses, links in sides:
            for token in count(edge + step, step):
                last = tags[token - step]
                if not 0 <= token < len(self._best) or last == self._best[token - step]:
                    break
                tags[token] = int((masses[token] + links[last]).argmax())
        return tags

    def _whole_entities(self, first: int, end: int) -> tuple[int, int]:
        """The run, widened so that it cuts no entity of the best path."""
        may_open = self._scheme.allowed[0]
        while not may_open[self._best[first]]:
            first -= 1
        while end < len(self._best) and not may_open[self._best[end]]:
            end += 1
        return first, end

    def _steps(self, tags: Ints, first: int, end: int) -> float:
        before, after = self._best[first - 1] if first else 0, self._best[end] if end < len(self._best) else 0
        return float(self._transitions[np.append(before, tags), np.append(tags, after)].sum(dtype=np.float64))

    def _in_words(self, tags: Ints, instead_of: Ints, first: int) -> str:
        """The entities that only `tags` spell."""
        scheme, starts = self._scheme, np.array([0, len(tags)])
        common = set(map(tuple, scheme.decode(instead_of, starts).tolist()))
        names = [
            f"{self._narrator.quote(first + start, first + end)} as {scheme.labels[label]}"
            for start, end, label in scheme.decode(tags, starts).tolist()
            if (start, end, label) not in common
        ]
        return " and ".join(names) or "no entity"
