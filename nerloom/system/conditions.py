"""The conditions on which a system may stand in for others, sentence by sentence."""

from collections.abc import Callable
from dataclasses import dataclass

from nerloom.base.arrays import Bools
from nerloom.features import casing
from nerloom.features.catalogue import kind_of, without_case
from nerloom.features.codings import YES
from nerloom.features.table import TokenTable
from nerloom.features.templates import Template


@dataclass(frozen=True)
class Condition:
    holds: Callable[[TokenTable], Bools]
    """For each sentence."""
    adapt: Callable[[Template], Template | None] = lambda template: template
    """What a system for such sentences reads in place of a template, if anything."""
    reads: tuple[str, ...] = ()
    """The learnt columns that `holds` needs."""


def _is_lone(table: TokenTable) -> Bools:
    starts = table.tokens.document_starts
    sizes = starts[1:] - starts[:-1]
    return (sizes == 1).repeat(sizes)


def _without_document(template: Template) -> Template | None:
    return None if kind_of(template) == "document" else template


def _has_odd_case(table: TokenTable) -> Bools:
    return table[casing.COLUMN][table.tokens.sentence_starts[:-1]] == YES


LONE_SENTENCE = "lone_sentence"
CONDITIONS = {
    LONE_SENTENCE: Condition(_is_lone, _without_document),
    "odd_case": Condition(
        _has_odd_case, lambda it: _without_document(it) and without_case(it), (casing.COLUMN,)
    ),
}
