"""Which raw documents to annotate next: those with the most doubt a token, each about other words."""

import heapq
from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nerloom.batches import batches
from nerloom.corpus.document import Document
from nerloom.parallel import thread_map
from nerloom.tagger import Tagger

_LEAST_DOUBT = 0.01
_OPENING_COST = 20
"""What it costs to take up a document, in tokens. Without it, scraps of a word or two would win."""
_REPEATED = 0.2
"""What doubt about a word is still worth, each time that a chosen document has it."""
_SHORTLIST = 1000


class _Candidate(NamedTuple):
    document: Document
    cost: int
    doubts: dict[int, float]
    """For each word that the model is unsure of: 1 less the confidence, where that is lowest."""

    def worth(self, discounts: dict[int, float]) -> float:
        return sum(doubt * discounts.get(word, 1.0) for word, doubt in self.doubts.items()) / self.cost


def most_informative(tagger: Tagger, texts: Iterable[str | Document], count: int) -> list[Document]:
    """Best first. The texts stream past a shortlist, so memory does not grow with them.

    Copies, empty documents and those that the model was trained on are passed over.
    """
    size = max(count, _SHORTLIST)
    shortlist: list[_Candidate] = []
    for candidates in thread_map(partial(_assess, tagger), batches(texts)):
        shortlist += candidates
        if len(shortlist) > 3 * size:
            shortlist = _choose(shortlist, size)
    return [candidate.document for candidate in _choose(shortlist, count)]


def _assess(tagger: Tagger, documents: list[Document]) -> list[_Candidate]:
    table = tagger.table(documents)
    doubt = 1 - tagger.system.predict(table).confidence
    unsure = np.flatnonzero(doubt >= _LEAST_DOUBT)
    # By document, and then by rising doubt, so that a word's last entry is the one to keep.
    unsure = unsure[np.lexsort((doubt[unsure], table.document_of[unsure]))]
    pairs = list(zip(table["lower"][unsure].tolist(), doubt[unsure].tolist(), strict=True))
    bounds = table.document_of[unsure].searchsorted(np.arange(len(documents) + 1)).tolist()
    sizes = np.diff(table.document_token_starts).tolist()
    return [
        _Candidate(document, size + _OPENING_COST, dict(pairs[first:end]))
        for document, size, (first, end), known in zip(
            documents, sizes, pairwise(bounds), tagger.trained_on(documents), strict=True
        )
        if size and not known
    ]


def _choose(candidates: list[_Candidate], count: int) -> list[_Candidate]:
    """Greedily. A choice only lowers the worth of the rest, so just the best in the heap needs updating."""
    candidates = list({"".join(each.document.text.split()): each for each in candidates}.values())
    discounts: dict[int, float] = {}
    heap = sorted((-each.worth(discounts), number) for number, each in enumerate(candidates))
    chosen: list[_Candidate] = []
    while heap and len(chosen) < count:
        _, number = heapq.heappop(heap)
        entry = -candidates[number].worth(discounts), number
        if heap and entry > heap[0]:
            heapq.heappush(heap, entry)
            continue
        chosen.append(candidates[number])
        discounts |= {word: discounts.get(word, 1.0) * _REPEATED for word in candidates[number].doubts}
    return chosen
