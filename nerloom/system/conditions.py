"""The conditions on which a system may stand in for others, sentence by sentence."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nerloom.base.arrays import Bools
from nerloom.features import casing
from nerloom.features.catalogue import kind_of, without_case
from nerloom.features.codings import YES
from nerloom.features.table import TokenTable
from nerloom.features.templates import Template
from nerloom.features.words import ALL_CAPITALS, CAPITALISED
from nerloom.system.fitted import System


@dataclass(frozen=True)
class Condition:
    holds: Callable[[TokenTable, System, float], Bools]
    """For each sentence, given the stand-in and its route's threshold."""
    adapt: Callable[[Template], Template | None] = lambda template: template
    """What a system for such sentences reads in place of a template, if anything."""
    reads: tuple[str, ...] = ()
    """The learnt columns that `holds` needs."""


def _is_lone(table: TokenTable, *_: object) -> Bools:
    starts = table.tokens.document_starts
    sizes = starts[1:] - starts[:-1]
    return (sizes == 1).repeat(sizes)


def _without_document(template: Template) -> Template | None:
    return None if kind_of(template) == "document" else template


def _has_odd_case(table: TokenTable, *_: object) -> Bools:
    return table[casing.COLUMN][table.tokens.sentence_starts[:-1]] == YES


def _has_no_capitals(table: TokenTable, *_: object) -> Bools:
    capitals = np.isin(table["case"], (CAPITALISED, ALL_CAPITALS))
    return _has_odd_case(table) & ~np.logical_or.reduceat(capitals, table.tokens.sentence_starts[:-1])


def _uncased(template: Template) -> Template | None:
    return _without_document(template) and without_case(template)


def _is_sure(table: TokenTable, system: System, threshold: float) -> Bools:
    """Of every token's tag, in every layer. Where case is odd, a system is sure of much nonsense."""
    confidence = system.learner.assess(system.maker.instances(table))["confidence"]
    least = np.minimum.reduceat(confidence, table.tokens.sentence_starts[:-1])
    return (least >= threshold) & ~_has_odd_case(table)


LONE_SENTENCE, SURE = "lone_sentence", "sure"
CONDITIONS = {
    "odd_case": Condition(_has_odd_case, _uncased, (casing.COLUMN,)),
    "no_capitals": Condition(_has_no_capitals, _uncased, (casing.COLUMN,)),
    SURE: Condition(_is_sure, reads=(casing.COLUMN,)),
    LONE_SENTENCE: Condition(_is_lone, _without_document),
}
"""In the order in which they are tried."""
