"""Scores of rows, and a beam search over the tags that the history columns read."""

import numpy as np
from numba import njit

from nerloom.arrays import Bools, Floats, Ints, Offsets


@njit(nogil=True, cache=True)
def beam_search(
    scores: Floats, history: Floats, allowed: Bools, sentence_starts: Offsets, width: int
) -> tuple[Ints, Floats]:
    depth, tag_count = len(history), scores.shape[1]
    tags = np.zeros(len(scores), np.int32)
    confidence = np.zeros(len(scores), np.float32)
    path_tag = np.zeros((len(scores), width), np.int32)
    parent = np.zeros((len(scores), width), np.int32)
    chance = np.zeros((len(scores), width), np.float32)
    local = np.empty(tag_count)
    for sentence in range(len(sentence_starts) - 1):
        first, end = sentence_starts[sentence], sentence_starts[sentence + 1]
        value, next_value = np.ones(width), np.ones(width)
        state, next_state = np.zeros(width, np.int64), np.zeros(width, np.int64)
        for back in range(depth):
            state[0] = state[0] * (tag_count + 1) + tag_count
        states = (tag_count + 1) ** max(depth, 1)
        size = 1
        for token in range(first, end):
            kept = 0
            for path in range(size):
                if value[path] < 1e-6:
                    break
                last = path_tag[token - 1, path] if token > first else 0
                for tag in range(tag_count):
                    local[tag] = scores[token, tag]
                code = state[path]
                for back in range(depth):
                    for tag in range(tag_count):
                        local[tag] += history[back, code % (tag_count + 1), tag]
                    code //= tag_count + 1
                total = 0.0
                for tag in range(tag_count):
                    e = np.exp(2 * local[tag])
                    local[tag] = e / (1 + e) * allowed[last, tag]
                    total += local[tag]
                for tag in range(tag_count):
                    if not allowed[last, tag]:
                        continue
                    new_value = value[path] * local[tag] / total
                    new_state = (state[path] * (tag_count + 1) + tag) % states
                    place = 0
                    while place < kept and next_state[place] != new_state:
                        place += 1
                    if place == kept and kept < width:
                        kept += 1
                    else:
                        place = min(place, width - 1)
                        if next_value[place] >= new_value:
                            continue
                    while place > 0 and next_value[place - 1] < new_value:
                        next_value[place], next_state[place] = next_value[place - 1], next_state[place - 1]
                        path_tag[token, place] = path_tag[token, place - 1]
                        parent[token, place] = parent[token, place - 1]
                        chance[token, place] = chance[token, place - 1]
                        place -= 1
                    next_value[place], next_state[place] = new_value, new_state
                    path_tag[token, place], parent[token, place] = tag, path
                    chance[token, place] = local[tag] / total
            size = kept
            for path in range(size):
                value[path], state[path] = next_value[path] / next_value[0], next_state[path]
        path = 0
        for token in range(end - 1, first - 1, -1):
            tags[token], confidence[token] = path_tag[token, path], chance[token, path]
            path = parent[token, path]
    return tags, confidence
