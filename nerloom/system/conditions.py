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


def _is_sure(table: TokenTable, system: System, threshold: float) -> Bools:
    """Of every token's tag, in every layer."""
    confidence = system.learner.assess(system.maker.instances(table))["confidence"]
    return np.minimum.reduceat(confidence, table.tokens.sentence_starts[:-1]) >= threshold


LONE_SENTENCE, SURE = "lone_sentence", "sure"
CONDITIONS = {
    "odd_case": Condition(
        _has_odd_case, lambda it: _without_document(it) and without_case(it), (casing.COLUMN,)
    ),
    SURE: Condition(_is_sure),
    LONE_SENTENCE: Condition(_is_lone, _without_document),
}
"""In the order in which they are tried. A system that reads case is sure of much nonsense where it is odd."""
