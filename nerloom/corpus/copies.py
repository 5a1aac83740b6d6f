"""Texts that annotation tools export more than once: in later exports, or once for each member of a team."""

from collections.abc import Iterator
from typing import NamedTuple

from nerloom.corpus.document import Document
from nerloom.corpus.source import Corpus, Repair, Standing, dropped_document

_REASONS = {
    Standing.ANNOTATED: "a later copy of the text is annotated differently",
    Standing.PARTIAL: "another copy of the text is more fully annotated",
    Standing.SUGGESTED: "the spans are a model's, and another copy of the text has them corrected",
}


class Copy(NamedTuple):
    document: Document
    standing: Standing


def keep_best_copies(corpus: Corpus, copies: list[Copy]) -> None:
    """The last copy of a text is a correction of the others, unless it says less than they do."""
    best: dict[str, Copy] = {}
    for copy in copies:
        if copy.standing >= best.setdefault(copy.document.text, copy).standing:
            best[copy.document.text] = copy
    gone, blanks = set(), dict[str, Document]()
    for copy, reason in _outdone(copies, best):
        gone.add(id(copy.document))
        if copy.standing == Standing.EMPTY:
            blanks.setdefault(copy.document.source, copy.document)
        else:
            corpus.dropped += dropped_document(copy.document, reason)
    reason = "texts without spans were passed over where another copy is read"
    corpus.repairs += [Repair(first.source, first.line, reason) for first in blanks.values()]
    reason = "the spans are still as a model suggested them; export only documents that were checked"
    unchanged = (each for each, standing in copies if standing == Standing.SUGGESTED and id(each) not in gone)
    corpus.repairs += [Repair(each.source, each.line, reason) for each in unchanged]
    corpus.documents = [document for document in corpus.documents if id(document) not in gone]


def _outdone(copies: list[Copy], best: dict[str, Copy]) -> Iterator[tuple[Copy, str]]:
    for copy in copies:
        own, kept = copy.document, best[copy.document.text].document
        if (own.entities, own.covers) != (kept.entities, kept.covers):
            yield copy, _REASONS.get(copy.standing, "")
        elif own.id == kept.id and own.source != kept.source:
            yield copy, "another file has the same record"
