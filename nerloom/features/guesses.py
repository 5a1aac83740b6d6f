"""A system's tags as columns, for the systems that build on it."""

from typing import Any

import numpy as np

from nerloom.base.arrays import Floats, Ints, Keys
from nerloom.features.family import Family
from nerloom.features.wording import Reading


def guess_columns(system: str, tags: Ints, confidence: Floats, inner: Ints | None) -> dict[str, Keys]:
    """Each token's tag and its confidence in percent, both plus 1, since 0 would mean MISSING."""
    columns = {
        f"tag:{system}": (tags + 1).astype(np.uint64),
        f"confidence:{system}": (100 * confidence + 1).astype(np.uint64),
    }
    return columns if inner is None else columns | {f"inner_tag:{system}": (inner + 1).astype(np.uint64)}


def _tag_in_words(reading: Reading) -> str:
    system: Any = reading.sentence.table.makers[reading.column]
    return f"{reading.member} tagged {reading.it} {system.spec.scheme.tags[reading.key - 1]}"


FAMILIES = (
    Family("tag", _tag_in_words, stage="train", needs="system", uncased=None),
    Family(
        "inner_tag",
        lambda reading: f"{_tag_in_words(reading)} among the inner names",
        stage="train",
        needs="system",
        uncased=None,
    ),
    Family("confidence", "how sure {member} is of {it}", stage="train", needs="system", uncased=None),
)
