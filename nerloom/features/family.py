"""What a family of columns declares about itself. `list:PER` and `list:LOC` are of one family, `list`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import polars as pl

from nerloom.base.arrays import Bools, Ints
from nerloom.features.codings import Coding
from nerloom.features.table import Part, TokenTable
from nerloom.features.wording import Wording

Stage = Literal["segment", "gazetteer", "embed", "featurize", "train", "stack"]
Resource = Literal["text", "name_lists", "raw_text", "annotations", "encoder", "system"]
Learn = Callable[[TokenTable, Ints, Mapping[str, int], Bools], Part]
"""Makes a part from a table, its spans, the numbers of the labels to learn, and the tokens to learn from."""

SAME = "the same"


@dataclass(frozen=True)
class Family:
    name: str
    wording: Wording
    """Its words for `explain`."""
    stage: Stage = "featurize"
    """The stage that makes it for the training, dev and test data."""
    needs: Resource = "text"
    kind: Literal["word", "document", "other"] = "other"
    """Whether it names a word outright, or needs the rest of the document. Learners may drop either."""
    dense: bool = False
    """Whether it holds a vector for each token, and not a key."""
    uncased: str | None = SAME
    """The family to read in its place where case says nothing, or None if there is none."""
    coding: Coding = Coding.NUMBER
    strings: Callable[[TokenTable], pl.Series] | None = None
    """Each token's readable value, where the coding is one that hashes it."""
    part: type[Part] | None = None
    """What makes it, if that is stored in a model."""
    learn: Learn | None = None
    """Set if it is learnt from the training set, whose own column is then made out of fold."""
    unlisted_labels_only: bool = False
    """Whether it is learnt just for the labels that have no name list."""
