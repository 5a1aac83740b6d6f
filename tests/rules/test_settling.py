"""`settle` against a plain reading of its rules."""

import random
from itertools import pairwise

import numpy as np
import pytest

from nerloom.model.settling import TENTATIVE, Spans, settle


def spans_of(rows, ruled=False):
    starts, ends, labels, confidence = np.array(rows, object).reshape(-1, 4).T
    rules = np.full(len(rows), "matches", object) if ruled else None
    return Spans(starts.astype(int), ends.astype(int), labels, confidence.astype(np.float32), rules=rules)


def reference(layers, matches, crossing, repeating):
    learnt = [span for layer in layers for span in layer]
    kept = []
    for start, end, label, sure in sorted(
        matches, key=lambda m: (m[0], -m[1], m[:3] not in [span[:3] for span in learnt], -m[3])
    ):
        confidence = max([sure, *(span[3] for span in learnt if span[:2] == (start, end))])
        if confidence and all(start >= other[1] for other in kept):
            kept.append((start, end, label, confidence))
    ruled = list(kept)

    def clash(span, other):
        (a, b), (c, d) = sorted([span[:2], other[:2]])
        if len(layers) == 1:
            return c < b
        if (a, b) == (c, d):
            return other in ruled or not repeating or span[2] == other[2]
        return a < c < b < d and (other in ruled or not crossing)

    for span in learnt:
        if not any(clash(span, other) for other in kept):
            kept.append(span)
    return sorted(kept, key=lambda span: (span[0], -span[1]))


@pytest.mark.parametrize("depth", [0, 1, 3])
def test_settling_follows_the_reference(depth):
    chance = random.Random(depth)
    for _ in range(300):
        layers = [
            [
                (start, end, chance.choice("AB"), chance.choice([0.25, 0.5]))
                for start, end in pairwise(sorted(chance.sample(range(12), 6)))
                if chance.random() < 0.5
            ]
            for _ in range(depth)
        ]
        matches = [
            (start, start + chance.randint(1, 3), chance.choice("AB"), chance.choice([TENTATIVE, 1.0]))
            for start in chance.choices(range(10), k=chance.randint(0, 6))
        ]
        groups = [spans_of(matches[:2], ruled=True), spans_of(matches[2:], ruled=True)]
        allowed = {name: chance.random() < 0.5 for name in ("crossing", "repeating")}
        found = settle(list(map(spans_of, layers)), groups, nested=depth > 1, **allowed)
        rows = zip(found.starts, found.ends, found.labels, found.confidence, strict=True)
        assert list(rows) == reference(layers, matches, **allowed)
