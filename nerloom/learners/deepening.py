"""Iterative deepening (Hendrickx and van den Bosch 2003): choose any learner's settings by a knockout.

Every candidate is tried on a small sample. The better half go on to a sample twice the size, and so on.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from nerloom.base.errors import InputError, did_you_mean
from nerloom.evaluation.scores import span_f1
from nerloom.learners.base import Examples, Learner

Candidate = dict[str, Any]

_FIRST_SAMPLE = 2_000
_PAPER_LAST_SAMPLE = 128_000
# Enough for a tenth of either CoNLL-2003 corpus. Every round tags it all, so a tenth of more is too slow.
_MOST_HELD_OUT = 32_000


@dataclass(frozen=True)
class Deepening:
    """The winning candidate, and how it won."""

    best: Candidate
    rounds: pl.DataFrame
    """A row for each trial, each round's best first: round, instances, each setting, f1, kept."""


def expand_grid(grid: dict[str, list[Any]]) -> list[Candidate]:
    """Every combination of the values, the last key changing fastest."""
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def sample_sizes(instances: int, candidates: int) -> list[int]:
    """The size of each round's sample: 2,000 to 128,000 for the paper's corpora and grid.

    A larger corpus goes on doubling, and a smaller one ends on all that it has. A grid too small to
    halve that often starts later, so that its last round still has a choice to make.
    """
    last = instances
    if instances >= _PAPER_LAST_SAMPLE:
        last = _PAPER_LAST_SAMPLE << _doublings(instances // _PAPER_LAST_SAMPLE)
    halvings = min(_doublings(last // _FIRST_SAMPLE), _doublings(candidates // 2))
    return [last >> halving for halving in range(halvings, -1, -1)]


def deepen(
    learner: type[Learner],
    examples: Examples,
    held_out: Examples,
    candidates: list[Candidate],
    base: Candidate,
    *,
    seed: int = 0,
    on_round: Callable[[int, int], object] | None = None,
) -> Deepening:
    """Rank `candidates` by entity F1 on `held_out`. A tie goes to the round before, then to their order.

    A candidate's keys override `base` to make the learner's settings, except that "window" chooses the
    columns. `on_round` is told how many rounds are done, and how many there are.
    """
    _check(learner, candidates, base)
    held_out = _sample(held_out, _MOST_HELD_OUT, seed)
    sizes = sample_sizes(len(examples.tags), len(candidates))
    pool, trials = candidates, []
    for number, size in enumerate(sizes, 1):
        sample = _sample(examples, size, seed)
        scores = _score(learner, sample, held_out, [base | candidate for candidate in pool], seed)
        ranked = sorted(zip(pool, scores, strict=True), key=lambda trial: -trial[1])
        kept = 1 if number == len(sizes) else len(pool) // 2
        trials += [
            {"round": number, "instances": len(sample.tags), **candidate, "f1": f1, "kept": rank < kept}
            for rank, (candidate, f1) in enumerate(ranked)
        ]
        pool = [candidate for candidate, _ in ranked[:kept]]
        if on_round:
            on_round(number, len(sizes))
    return Deepening(pool[0], pl.DataFrame(trials, infer_schema_length=None))


def _doublings(ratio: int) -> int:
    return max(ratio.bit_length() - 1, 0)


def _check(learner: type[Learner], candidates: list[Candidate], base: Candidate) -> None:
    """Refuse a bad grid before any work is done."""
    if not candidates:
        raise InputError("The grid has no settings to try. Give each of its keys at least one value.")
    known = ["window", *(field.name for field in fields(learner.Settings))]
    for candidate in candidates:
        for key in base | candidate:
            if key not in known:
                raise InputError(f'The learner has no setting "{key}" to tune. {did_you_mean(key, known)}')
        window, _ = _split(learner, base | candidate)
        if window is not None and (not isinstance(window, int) or window < 0):
            raise InputError(f"window is {window!r}, but it counts tokens. Use a whole number from 0 up.")


def _split(learner: type[Learner], candidate: Candidate) -> tuple[int | None, Any]:
    """The window, if there is one, and the learner's settings."""
    settings = dict(candidate)
    return settings.pop("window", None), learner.Settings(**settings)


def _sample(examples: Examples, size: int, seed: int) -> Examples:
    """Random whole sentences, just enough for `size` rows. A larger sample holds every smaller one."""
    lengths = np.diff(examples.instances.sentence_starts)
    shuffled = np.random.default_rng(seed).permutation(len(lengths))
    chosen = np.empty(len(lengths), np.bool_)
    chosen[shuffled] = np.cumsum(lengths[shuffled]) - lengths[shuffled] < size
    return examples.sentences(chosen)


def _score(
    learner: type[Learner], sample: Examples, held_out: Examples, pool: list[Candidate], seed: int
) -> list[float]:
    """Each candidate's F1. Those with the same window are tried together, so that they can share work."""
    by_window: dict[int | None, dict[int, Any]] = {}
    for number, candidate in enumerate(pool):
        window, settings = _split(learner, candidate)
        by_window.setdefault(window, {})[number] = settings
    starts = held_out.instances.sentence_starts
    gold = held_out.scheme.decode(held_out.tags, starts)
    scores = [0.0] * len(pool)
    for window, alike in by_window.items():
        train, test = _within(sample, window), _within(held_out, window).instances
        outputs = learner.try_settings(train, test, list(alike.values()), seed=seed)
        for number, tags in zip(alike, outputs, strict=True):
            scores[number] = span_f1(gold, sample.scheme.decode(tags, starts))
    return scores


def _within(examples: Examples, window: int | None) -> Examples:
    return examples if window is None else replace(examples, instances=examples.instances.within(window))
