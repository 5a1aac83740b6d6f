"""The names that a model finds in raw text, and that the lists of their label lack."""

from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from nerloom.base.terminal import printable
from nerloom.corpus.document import Document
from nerloom.corpus.name_lists import NameList

_MOST_FOR_EACH_LABEL = 30


def missing_names(tagged: Iterable[Document], lists: Sequence[NameList]) -> list[dict[str, Any]]:
    """By label, likeliest first: each `name`, its `mentions` and their mean `confidence`."""
    schema = {"label": pl.String, "name": pl.String, "confidence": pl.Float64}
    rows = [(it.label, printable(it.text), it.confidence) for each in tagged for it in each.entities]
    key = pl.col("name").str.to_lowercase().str.replace_all(r"\s+", "")
    found = pl.DataFrame(rows, schema, orient="row").filter(
        pl.col("label").is_in([each.label for each in lists])
    )
    for each in lists:
        listed = pl.DataFrame({"name": each.names}).select(label=pl.lit(each.label), key=key)
        found = found.join(
            listed, left_on=["label", key], right_on=["label", "key"], how="anti", maintain_order="left"
        )
    return (
        found.group_by("label", key.alias("key"), maintain_order=True)
        .agg(pl.col("name").first(), pl.col("confidence").mean(), mentions=pl.len())
        .sort("label", -(pl.col("confidence") ** 2) * pl.col("mentions").sqrt(), "key")
        .group_by("label", maintain_order=True)
        .head(_MOST_FOR_EACH_LABEL)
        .drop("key")
        .to_dicts()
    )
