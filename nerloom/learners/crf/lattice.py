"""Viterbi and forward-backward over BIOES tags.

Tags are numbered as in TagScheme: O is 0, and label l has 4l + 1 to 4l + 4 for B, I, E and S.

Adding one number to all of a token's scores changes no probability, so O's score is always 0 and is not
stored: `scores` is (tokens, width), with tag k in column k - 1 and zeros up to whole vectors. The tags
of four labels then fill one cache line.

A lattice is (planes, tokens + 2, 1 + width) in float64, with tag k in column k. Its first and last rows
are the sentence's edges, which count as O.

`links` is (2, tags, slots): exp(transition) to each tag that may follow, then from each tag that may
precede, in the order of their numbers. Illegal transitions have no slot, and so cost nothing.
"""

import numpy as np
from numba import njit

from nerloom.base import kernels
from nerloom.base.arrays import Doubles, Floats, Ints, Offsets
from nerloom.corpus.schemes import BEGIN, END, INSIDE, SINGLE, TagScheme
from nerloom.learners.crf.lanes import LANES, larger, largest, load, padded, store, total, zeros_like

FORWARD, BACKWARD, POTENTIAL, MARGINAL = range(4)
FLOOR = -100.0
"""A tag counts as at most this far below a token's best, so that a legal path never underflows."""

kernel = kernels.kernel(error_model="numpy")
inlined = njit(inline="always", error_model="numpy")


def link_tables(transitions: Floats, scheme: TagScheme) -> Doubles:
    """The `links` of a (tags, tags) matrix of transition scores."""
    factors = np.exp(transitions.astype(np.float64).clip(3 * FLOOR, -3 * FLOOR))
    links = np.zeros((2, len(scheme), padded(len(scheme) // 2 + 1)))
    for table, values, allowed in zip(
        links, (factors, factors.T), (scheme.allowed, scheme.allowed.T), strict=True
    ):
        table[np.arange(table.shape[1]) < allowed.sum(axis=1, keepdims=True)] = values[allowed]
    return links


@inlined
def continues(tag: int) -> bool:
    """Whether the tag is an I or an E."""
    return tag & 3 >= INSIDE


@inlined
def predecessor_count(tag: int, tag_count: int) -> int:
    return 2 if continues(tag) else tag_count // 2 + 1


@inlined
def predecessor(tag: int, slot: int) -> int:
    """B and I of its label precede an I or E; O and every E and S precede the rest."""
    return (tag & ~3) + BEGIN + slot if continues(tag) else 2 * slot + (slot & 1)


@inlined
def successor_slot(tag: int) -> int:
    """The slot that leads to `tag`, from any tag that it may follow."""
    return (tag & 3) - INSIDE if continues(tag) else (tag + 1) // 2


@kernel
def new_lattice(sentence_starts: Offsets, width: int) -> Doubles:
    """Room for the longest sentence."""
    longest = 0
    for sentence in range(len(sentence_starts) - 1):
        longest = max(longest, sentence_starts[sentence + 1] - sentence_starts[sentence])
    return np.empty((4, longest + 2, 1 + width))


@kernel
def set_potentials(scores: Floats, sharpness: float, lattice: Doubles) -> None:
    """potential = exp(sharpness * (score - the token's best score)), and no less than exp(FLOOR).

    exp(x) is exp(x / 512) squared nine times, and six terms of its series are good to 1e-7 down to
    x = -15. O rides in a vector of its own, which costs less than a call to exp.
    """
    potentials = lattice[POTENTIAL]
    length, width = scores.shape
    for token in range(length):
        best = zeros_like(scores)
        for column in range(0, width, LANES):
            best = larger(best, load(scores, token, column))
        peak = largest(best)
        for column in range(-LANES, width, LANES):
            x = zeros_like(potentials) - peak
            if column >= 0:
                x = x + load(scores, token, column)
            x = larger(x * sharpness, FLOOR) * (1 / 512)
            x = ((((x * (1 / 120) + 1 / 24) * x + 1 / 6) * x + 1 / 2) * x + 1.0) * x + 1.0
            for _ in range(9):
                x = x * x
            store(potentials, token + 1, max(column + 1, 0), x)


@kernel
def sweep(lattice: Doubles, length: int, links: Doubles, direction: int, best_only: bool) -> None:
    """mass[t, b] = potential[t, b] * sum over a of mass[t - 1, a] * link[a, b], up to a factor a row.

    With `best_only` the sum is a maximum. Read backward, BIOES is itself with B and E swapped. Only O, E
    and S lead to O, B and S, which is one small matrix product; I and E have two sources each.
    """
    mass, potentials, link = lattice[direction], lattice[POTENTIAL], links[direction]
    openings = lattice[MARGINAL]  # Its first row belongs to no token, so it is free.
    tag_count, slots = link.shape
    opens, closes, step = (BEGIN, END, 1) if direction == FORWARD else (END, BEGIN, -1)
    to_inside, to_close = direction, 1 - direction
    row = 0 if direction == FORWARD else length + 1
    for tag in range(mass.shape[1]):
        mass[row, tag] = tag == 0
    for _ in range(length):
        last, row = row, row + step
        for slot in range(0, slots, LANES):
            ends, singles = load(link, 0, slot) * mass[last, 0], zeros_like(link)
            for base in range(0, tag_count - 1, 4):
                end = load(link, base + closes, slot) * mass[last, base + closes]
                single = load(link, base + SINGLE, slot) * mass[last, base + SINGLE]
                ends = larger(ends, end) if best_only else ends + end
                singles = larger(singles, single) if best_only else singles + single
            store(openings, 0, slot, larger(ends, singles) if best_only else ends + singles)
        size = mass[row, 0] = openings[0, 0] * potentials[row, 0]
        for base in range(0, tag_count - 1, 4):
            opener, inside, closer, alone = base + opens, base + INSIDE, base + closes, base + SINGLE
            opened, within = mass[last, opener], mass[last, inside]
            a, b = opened * link[opener, to_inside], within * link[inside, to_inside]
            c, d = opened * link[opener, to_close], within * link[inside, to_close]
            a = mass[row, inside] = (max(a, b) if best_only else a + b) * potentials[row, inside]
            b = mass[row, closer] = (max(c, d) if best_only else c + d) * potentials[row, closer]
            c = mass[row, opener] = openings[0, base // 2 + 1] * potentials[row, opener]
            d = mass[row, alone] = openings[0, base // 2 + 2] * potentials[row, alone]
            size += (a + b) + (c + d)
        for tag in range(tag_count, mass.shape[1]):
            mass[row, tag] = 0
        if not 1e-20 < size < 1e20:
            for tag in range(tag_count):
                mass[row, tag] /= size


@kernel
def set_marginals(lattice: Doubles, length: int, links: Doubles) -> None:
    """P(tag at t) is proportional to forward * backward / potential, since both hold the potential."""
    sweep(lattice, length, links, FORWARD, best_only=False)
    sweep(lattice, length, links, BACKWARD, best_only=False)
    forward, backward = lattice[FORWARD], lattice[BACKWARD]
    potentials, marginals = lattice[POTENTIAL], lattice[MARGINAL]
    for row in range(1, length + 1):
        named = zeros_like(forward)
        for tag in range(1, forward.shape[1], LANES):
            joint = load(forward, row, tag) / load(potentials, row, tag) * load(backward, row, tag)
            store(marginals, row, tag, joint)
            named = named + joint
        outside = forward[row, 0] / potentials[row, 0] * backward[row, 0]
        share = 1 / (outside + total(named))
        marginals[row, 0] = outside * share
        for tag in range(1, forward.shape[1], LANES):
            store(marginals, row, tag, load(marginals, row, tag) * share)


@kernel
def _trace_best_path(lattice: Doubles, links: Doubles, tags: Ints) -> None:
    """Viterbi. Finding the one predecessor again costs less than keeping a pointer for every tag."""
    sweep(lattice, len(tags), links, FORWARD, best_only=True)
    tag = 0
    for row in range(len(tags), 0, -1):
        best, chosen = -1.0, 0
        for slot in range(predecessor_count(tag, links.shape[1])):
            before = predecessor(tag, slot)
            mass = lattice[FORWARD, row, before] * links[BACKWARD, tag, slot]
            if mass > best:
                best, chosen = mass, before
        tags[row - 1] = tag = chosen


@inlined
def _chance_to_follow(lattice: Doubles, links: Doubles, row: int, before: int, tag: int) -> float:
    """P(an I or E at `row` | the B or I before it): only those two can follow, so they share it all."""
    inside = (tag & ~3) + INSIDE
    goes_on = links[FORWARD, before, 0] * lattice[BACKWARD, row, inside]
    stops = links[FORWARD, before, 1] * lattice[BACKWARD, row, inside + 1]
    return (goes_on if tag == inside else stops) / (goes_on + stops)


@kernel
def best_paths(
    scores: Floats, sentence_starts: Offsets, links: Doubles, sharpness: float, tags: Ints
) -> None:
    """Fill `tags` with each sentence's likeliest legal path."""
    lattice = new_lattice(sentence_starts, scores.shape[1])
    for sentence in range(len(sentence_starts) - 1):
        start, end = sentence_starts[sentence], sentence_starts[sentence + 1]
        set_potentials(scores[start:end], sharpness, lattice)
        _trace_best_path(lattice, links, tags[start:end])


@kernel
def best_masses(scores: Floats, links: Doubles, sharpness: float, tags: Ints) -> Doubles:
    """One sentence's best path in `tags`, and a lattice with the best way into and out of every tag."""
    lattice = np.empty((4, len(tags) + 2, 1 + scores.shape[1]))
    set_potentials(scores, sharpness, lattice)
    _trace_best_path(lattice, links, tags)
    sweep(lattice, len(tags), links, BACKWARD, best_only=True)
    return lattice


@kernel
def best_paths_with_chances(
    scores: Floats,
    sentence_starts: Offsets,
    links: Doubles,
    sharpness: float,
    tags: Ints,
    marginals: Floats,
    entity_so_far: Floats,
) -> None:
    """As `best_paths`, with each tag's marginal and the probability of its entity up to that token.

    That is the first tag's marginal times each later tag's chance to follow, which is exact for a chain.
    """
    lattice = new_lattice(sentence_starts, scores.shape[1])
    for sentence in range(len(sentence_starts) - 1):
        start, end = sentence_starts[sentence], sentence_starts[sentence + 1]
        set_potentials(scores[start:end], sharpness, lattice)
        _trace_best_path(lattice, links, tags[start:end])
        set_marginals(lattice, end - start, links)
        so_far = 1.0
        for token in range(start, end):
            row, tag = token - start + 1, tags[token]
            if continues(tag):
                so_far *= _chance_to_follow(lattice, links, row, tags[token - 1], tag)
            else:
                so_far = lattice[MARGINAL, row, tag]
            marginals[token], entity_so_far[token] = lattice[MARGINAL, row, tag], so_far
