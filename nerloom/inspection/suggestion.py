"""Which raw documents to annotate next: those with the most doubt a token, each about other words.

Doubt about a word weighs the square root of the number of documents that raise it, since settling a
common word helps most.
"""

import heapq
from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nerloom.base.arrays import Ints
from nerloom.base.threads import thread_map
from nerloom.corpus.batches import batches
from nerloom.corpus.document import Document
from nerloom.model.model import Model

_LEAST_DOUBT = 0.01
_OPENING_COST = 20
"""What it costs to take up a document, in tokens. Without it, scraps of a word or two would win."""
_REPEATED = 0.2
"""What doubt about a word is still worth, each time that a chosen document has it."""
_SHORTLIST = 1000
_WORD_SLOTS = 1 << 20
"""Words are hashed into this many, so that their counts take fixed memory."""


class _Candidate(NamedTuple):
    document: Document
    cost: int
    doubts: dict[int, float]
    """For each word that the model is unsure of: 1 less the confidence, where that is lowest."""


def most_informative(tagger: Model, texts: Iterable[str | Document], count: int) -> list[Document]:
    """Best first. The texts stream past a shortlist, so memory does not grow with them.

    Copies, empty documents and those that the model was trained on are passed over.
    """
    size = max(count, _SHORTLIST)
    shortlist: list[_Candidate] = []
    doubted = np.zeros(_WORD_SLOTS, np.int32)
    for candidates in thread_map(partial(_assess, tagger), batches(texts)):
        shortlist += candidates
        np.add.at(doubted, [word for candidate in candidates for word in candidate.doubts], 1)
        if len(shortlist) > 3 * size:
            shortlist = _choose(shortlist, size, doubted)
    return [candidate.document for candidate in _choose(shortlist, count, doubted)]


def _assess(tagger: Model, documents: list[Document]) -> list[_Candidate]:
    table = tagger.table(documents)
    doubt = 1 - tagger.predict(table).confidence
    unsure = np.flatnonzero(doubt >= _LEAST_DOUBT)
    # By document, and then by rising doubt, so that a word's last entry is the one to keep.
    unsure = unsure[np.lexsort((doubt[unsure], table.tokens.document_of[unsure]))]
    pairs = list(zip((table["lower"][unsure] % _WORD_SLOTS).tolist(), doubt[unsure].tolist(), strict=True))
    bounds = table.tokens.document_of[unsure].searchsorted(np.arange(len(documents) + 1)).tolist()
    sizes = np.diff(table.tokens.document_token_starts).tolist()
    return [
        _Candidate(document, size + _OPENING_COST, dict(pairs[first:end]))
        for document, size, (first, end), known in zip(
            documents, sizes, pairwise(bounds), tagger.trained_on.documents(documents), strict=True
        )
        if size and not known
    ]


def _choose(candidates: list[_Candidate], count: int, doubted: Ints) -> list[_Candidate]:
    """Greedily. A choice only lowers the worth of the rest, so just the best in the heap needs updating."""
    candidates = list({"".join(each.document.text.split()): each for each in candidates}.values())
    words = list({word for each in candidates for word in each.doubts})
    weights = dict(zip(words, np.sqrt(doubted[words]).tolist(), strict=True))

    def rank(number: int) -> tuple[float, int]:
        _, cost, doubts = candidates[number]
        return -sum(doubt * weights[word] for word, doubt in doubts.items()) / cost, number

    heap = sorted(map(rank, range(len(candidates))))
    chosen: list[_Candidate] = []
    while heap and len(chosen) < count:
        entry = rank(heapq.heappop(heap)[1])
        if heap and entry > heap[0]:
            heapq.heappush(heap, entry)
        else:
            chosen.append(candidates[entry[1]])
            weights |= {word: weights[word] * _REPEATED for word in chosen[-1].doubts}
    return chosen
