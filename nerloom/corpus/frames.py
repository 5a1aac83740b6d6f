"""Entities for a column of a polars or pandas frame. Neither library is imported for the other's frames."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pyarrow as pa

from nerloom.base.errors import InputError, did_you_mean
from nerloom.corpus.batches import batches
from nerloom.corpus.document import Document
from nerloom.corpus.formats.json_text import as_text
from nerloom.corpus.formats.table_writers import ENTITIES, entity_column, name_aside

type TagMany = Callable[[Iterable[str]], Iterator[Document]]
_SLICE_ROWS = 10_000
_BATCH_CHARACTERS = 1_000_000


def with_entities[Frame](frame: Frame, column: str, tag_many: TagMany) -> Frame:
    libraries = {
        kind.__module__.partition(".")[0] for kind in type(frame).__mro__ if kind.__name__ == "DataFrame"
    }
    if not libraries & {"polars", "pandas"}:
        raise TypeError(f"tag_frame takes a polars or pandas DataFrame, not a {type(frame).__name__}.")
    return (_polars if "polars" in libraries else _pandas)(frame, column, tag_many)


def _polars(frame: Any, column: str, tag_many: TagMany) -> Any:
    import polars as pl

    names = _names_with(frame, column)
    slices = (
        each[column].to_list() for each in frame.select(pl.nth(names.index(column))).iter_slices(_SLICE_ROWS)
    )
    tagged = tag_many(_text(cell, column) for cells in slices for cell in cells)
    chunks = [entity_column([]), *map(entity_column, batches(tagged, _BATCH_CHARACTERS))]
    entities = pl.Series(ENTITIES, pa.chunked_array(chunks))
    return frame.rename({ENTITIES: name_aside(ENTITIES, names)}, strict=False).with_columns(entities)


def _pandas(frame: Any, column: str, tag_many: TagMany) -> Any:
    import pandas as pd

    names = _names_with(frame, column)
    cells = zip(frame[column], frame[column].isna(), strict=True)
    tagged = tag_many("" if is_null else _text(cell, column) for cell, is_null in cells)
    lists = pd.Series([[entity._asdict() for entity in each.entities] for each in tagged], dtype=object)
    # Without its index, since the frame's own may repeat a label.
    return frame.rename(columns={ENTITIES: name_aside(ENTITIES, names)}).assign(**{ENTITIES: lists.array})


def _names_with(frame: Any, column: str) -> list[Any]:
    if (names := list(frame.columns)).count(column) > 1:
        raise InputError(f'The frame has several columns "{column}". Rename all but one.')
    if column not in names:
        raise InputError(f'The frame has no column "{column}". {did_you_mean(str(column), map(str, names))}')
    return names


def _text(cell: object, column: str) -> str:
    if isinstance(cell, list | dict | bytes):
        raise InputError(f'The column "{column}" holds {type(cell).__name__} values. Name a column of text.')
    return as_text(cell)
