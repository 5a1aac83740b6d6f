"""The cascade: a sentence that a cheap system is sure of is not given to the encoder."""

from collections.abc import Mapping, Sequence

import numpy as np

from nerloom.base.arrays import Keys, select_groups
from nerloom.features.encoder.part import Encoder
from nerloom.features.encoder.passages import with_context
from nerloom.features.encoder.settings import COLUMN
from nerloom.features.table import ColumnMaker, TokenTable
from nerloom.model.routes import Share
from nerloom.system import System, SystemSpec
from nerloom.system.conditions import SURE


def spare(table: TokenTable, shares: Sequence[Share], makers: Mapping[str, ColumnMaker]) -> None:
    """Give the table the columns that need the encoder, made without the cheap system's sentences.

    A second stage looks at the first one's tags all over the document. In those sentences it gets the
    cheap system's.
    """
    cheap = _cheap(shares)
    if not cheap or not isinstance(encoder := makers.get(COLUMN), Encoder):
        return
    needs = [column for share in shares for column in share.system.needs]
    bases = [it for it in map(makers.get, needs) if isinstance(it, System) and COLUMN in it.needs]
    if not bases and COLUMN not in needs:
        return
    doubted = ~cheap.sentences
    if COLUMN not in table.made:
        table.made[COLUMN] = encoder.of_sentences(table, doubted)
    rows, _ = select_groups(table.tokens.sentence_starts, doubted)
    for base in bases:
        if base.spec.tag_column not in table.made:
            for column, own in base.guesses(table, doubted).items():
                table.made[column] = _in_place_of(table, column, base.spec, cheap.system.spec)
                table.made[column][rows] = own


def share_read(table: TokenTable, shares: Sequence[Share]) -> float:
    """How many of the table's tokens the encoder reads, with those that are only context."""
    cheap = _cheap(shares)
    return float(with_context(table, ~cheap.sentences).mean()) if cheap and len(table) else 1.0


def _cheap(shares: Sequence[Share]) -> Share | None:
    return next((share for share in shares if share.condition == SURE), None)


def _in_place_of(table: TokenTable, column: str, base: SystemSpec, cheap: SystemSpec) -> Keys:
    """A copy of the cheap system's counterpart of the column, with any tags in the scheme of `base`."""
    keys, starts = table[column.removesuffix(base.name) + cheap.name], table.tokens.sentence_starts
    if column == base.confidence_column:
        return keys.copy()
    return (
        base.scheme.encode(cheap.scheme.decode(keys.astype(np.int32) - 1, starts), starts).astype(np.uint64)
        + 1
    )
