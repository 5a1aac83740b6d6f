"""Left-to-right decoding, in which a token's scores depend on the tags chosen before it."""

import numpy as np
from numpy.typing import NDArray

from nerloom.base.arrays import Bools, Doubles, Floats, Ints, Offsets
from nerloom.base.kernels import kernel

_PATH = np.dtype([("value", "f8"), ("state", "i8"), ("parent", "i4"), ("chance", "f4")])
Paths = NDArray[np.void]
"""Best first. `state` spells the last tags in base tags + 1, the latest lowest; `chance` is the latest's."""


def beam_search(
    scores: Floats, history: Floats, sharpness: float, allowed: Bools, sentence_starts: Offsets, width: int
) -> tuple[Ints, Floats]:
    """The tags of each sentence's likeliest path, and the chance of each given those before it.

    A tag scores s = scores[token, tag] + Σ_back history[back, the tag that far back, tag], where the last
    row of `history[back]` stands for the edge of the sentence. Its chance is σ(sharpness × s), normalised
    over the tags that `allowed` lets follow. A path's value is the product of its chances. Of paths with
    the same history only the best is kept, so a beam as wide as there are histories is exact.
    """
    tags, chances = np.empty(len(scores), np.int32), np.empty(len(scores), np.float32)
    paths = np.empty((np.diff(sentence_starts).max(initial=0) + 1, width), _PATH)
    _search(scores, history, sharpness, allowed, sentence_starts, paths, tags, chances)
    return tags, chances


@kernel
def _search(
    scores: Floats, history: Floats, sharpness: float, allowed: Bools, sentence_starts: Offsets,
    paths: Paths, tags: Ints, chances: Floats,
) -> None:  # fmt: skip
    base = len(allowed) + 1
    states = base ** max(len(history), 1)
    odds = np.empty(len(allowed))
    for sentence in range(len(sentence_starts) - 1):
        first, length = sentence_starts[sentence], sentence_starts[sentence + 1] - sentence_starts[sentence]
        paths[0, 0]["value"], paths[0, 0]["state"] = 1.0, states - 1
        size = 1
        for step in range(length):
            beam, extended, kept = paths[step], paths[step + 1], 0
            for parent in range(size):
                value, state = beam[parent]["value"] / beam[0]["value"], beam[parent]["state"]
                total = _weigh_tags(scores[first + step], history, sharpness, allowed, state, odds)
                for tag in range(len(odds)):
                    if odds[tag] > 0:
                        chance, after = odds[tag] / total, (state * base + tag) % states
                        kept = _offer(extended, kept, value * chance, after, parent, chance)
            size = kept
        best = 0
        for step in range(length, 0, -1):
            path = paths[step, best]
            tags[first + step - 1], chances[first + step - 1] = path["state"] % base, path["chance"]
            best = path["parent"]


@kernel
def _weigh_tags(
    scores: Floats, history: Floats, sharpness: float, allowed: Bools, state: int, out: Doubles
) -> float:
    """Fill `out` with σ(sharpness × s), or 0 for a tag that may not follow, and return its sum."""
    base = len(out) + 1
    last = state % base % len(out)  # the edge counts as O
    for tag in range(len(out)):
        out[tag] = scores[tag]
    for back in range(len(history)):
        for tag in range(len(out)):
            out[tag] += history[back, state % base, tag]
        state //= base
    total = 0.0
    for tag in range(len(out)):
        out[tag] = 1 / (1 + np.exp(min(-sharpness * out[tag], 600.0))) if allowed[last, tag] else 0.0
        total += out[tag]
    return total


@kernel
def _offer(beam: Paths, size: int, value: float, state: int, parent: int, chance: float) -> int:
    """Insert a path unless a full beam, or a path in the same state, beats it. Returns the new size."""
    if size == len(beam) and beam[size - 1]["value"] >= value:
        return size
    place = 0
    while place < min(size, len(beam) - 1) and beam[place]["state"] != state:
        place += 1
    if place == size:
        size += 1
    elif beam[place]["value"] >= value:
        return size
    while place > 0 and beam[place - 1]["value"] < value:
        beam[place] = beam[place - 1]
        place -= 1
    path = beam[place]
    path["value"], path["state"], path["parent"], path["chance"] = value, state, parent, chance
    return size
