"""Documents and name lists in Parquet, a row each, in typed columns that any tool can show."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise, repeat
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from nerloom.base.arrays import offsets_of
from nerloom.corpus.document import Document, Entity, Original
from nerloom.corpus.formats.json_text import JsonFields, json_text
from nerloom.corpus.name_lists import NameList
from nerloom.corpus.source import file_names, whole
from nerloom.text.tokens import GivenTokens

_TOKEN_ARRAYS = {
    "token_starts": "starts",
    "token_ends": "ends",
    "sentence_starts": "sentence_starts",
    "token_lines": "lines",
}
_GIVEN = "given_"
"""Stands before the name of a column that the file came with, such as `pos`."""


def save_documents(documents: Sequence[Document], path: Path, *, with_meta: bool = False) -> None:
    """The user's other fields are left out unless asked for, since a model may carry its training text."""
    sources = {each.source for each in documents}
    names = file_names(source for source in sources if Path(source).is_absolute())
    lines = [each.line for each in documents]
    columns = {
        "id": _strings([each.id for each in documents]),
        "text": _strings([each.text for each in documents]),
        "entities": _entities(documents),
        "source": _strings([names.get(each.source, each.source) for each in documents]),
        "line": pl.Series([None if isinstance(line, str) else line for line in lines], dtype=pl.Int64),
        "record": _strings([line if isinstance(line, str) else None for line in lines]),
    }
    if any(each.covers is not None for each in documents):
        covered = [None if each.covers is None else sorted(each.covers) for each in documents]
        columns["covers"] = _string_lists(covered)
    if with_meta and any(each.meta for each in documents):
        # As JSON, because a field may have another type in each record.
        columns["meta"] = _strings([json_text(each.meta) for each in documents])
    if any(each.original for each in documents):
        columns["original"] = _strings([json.dumps(each.original) for each in documents])
    if any(each.tokens for each in documents):
        columns |= _token_columns([each.tokens for each in documents])
    _write(pl.DataFrame(columns), path)


def load_documents(path: Path) -> list[Document]:
    table = pl.read_parquet(path, glob=False)
    if "about" in table:
        return [_format_1_document(*row) for row in table.iter_rows()]
    ids, texts, sources, lines, records = (
        table[name].to_list() for name in ("id", "text", "source", "line", "record")
    )
    places = [record or line for record, line in zip(records, lines, strict=True)]
    flat = _items(table["entities"]).struct.unnest()
    entities = list(
        map(Entity, *(flat[name].to_list() for name in ("start", "end", "label", "text")), strict=True)
    )
    grouped = _cut(table["entities"], entities)
    documents = list(map(Document, texts, ids, grouped, _given_tokens(table), sources, places, strict=True))
    if flat["line"].is_not_null().any():
        for document, own in zip(documents, _cut(table["entities"], flat["line"].to_list()), strict=True):
            pairs = zip(document.entities, own, strict=True)
            document.entity_lines = {entity[:3]: line for entity, line in pairs if line} or None
    if "covers" in table:
        for document, covers in zip(documents, table["covers"].to_list(), strict=True):
            document.covers = None if covers is None else frozenset(covers)
    if "meta" in table:
        for document, meta in zip(documents, table["meta"].to_list(), strict=True):
            document.meta = JsonFields(meta)
    if "original" in table:
        for document, original in zip(documents, map(json.loads, table["original"]), strict=True):
            document.original = original and Original(*original)
    return documents


def save_name_lists(lists: Sequence[NameList], path: Path) -> None:
    columns = {
        "name": _strings([each.name for each in lists]),
        "label": _strings([each.label for each in lists]),
        "names": _string_lists([each.names for each in lists]),
    }
    _write(pl.DataFrame(columns), path)


def load_name_lists(path: Path) -> list[NameList]:
    return [NameList(*row) for row in pl.read_parquet(path, glob=False).iter_rows()]


def _write(table: pl.DataFrame, path: Path) -> None:
    table.rechunk().write_parquet(path, compression="lz4", statistics=False)


def _strings(values: Sequence[str | None]) -> pl.Series:
    try:
        return pl.Series(values, dtype=pl.String)
    except UnicodeEncodeError:  # Parquet cannot hold a lone surrogate. Its stand-in keeps the offsets.
        return pl.Series([value and whole(value) for value in values], dtype=pl.String)


def _string_lists(rows: Sequence[list[str] | None]) -> pl.Series:
    return _lists(_strings(list(chain.from_iterable(filter(None, rows)))), rows)


def _lists(items: pl.Series, rows: Sequence[Any]) -> pl.Series:
    """All the items of some rows, as a column of lists. polars is slow to take lists one by one."""
    sizes = pl.Series([None if row is None else len(row) for row in rows], dtype=pl.Int64)
    size = pl.col("size").fill_null(0)
    lists = pl.when(pl.col("size").is_not_null()).then(
        pl.lit(items).implode().list.slice(size.cum_sum() - size, size)
    )
    return sizes.to_frame("size").select(lists).to_series() if rows else items.implode().clear()


def _items(lists: pl.Series) -> pl.Series:
    return lists.filter(lists.list.len() > 0).explode(empty_as_null=False)


def _cut(lists: pl.Series, items: Any) -> list[Any]:
    """The reverse of `_lists`, for items that are now in a list or an array."""
    bounds = pairwise(offsets_of(lists.list.len().fill_null(0).to_numpy()).tolist())
    missing = lists.is_null().to_list()
    return [None if null else items[first:end] for (first, end), null in zip(bounds, missing, strict=True)]


def _entities(documents: Sequence[Document]) -> pl.Series:
    entities = [entity for each in documents for entity in each.entities]
    lines = [
        each.entity_lines.get(entity[:3]) if each.entity_lines else None
        for each in documents
        for entity in each.entities
    ]
    fields = {
        "start": pl.Series([entity.start for entity in entities], dtype=pl.Int64),
        "end": pl.Series([entity.end for entity in entities], dtype=pl.Int64),
        "label": _strings([entity.label for entity in entities]),
        "text": _strings([entity.text for entity in entities]),
        "line": pl.Series(lines, dtype=pl.Int64),
    }
    return _lists(pl.DataFrame(fields).to_struct(), [each.entities for each in documents])


def _token_columns(tokens: list[GivenTokens | None]) -> dict[str, pl.Series]:
    columns = {}
    for column, attribute in _TOKEN_ARRAYS.items():
        arrays = [getattr(given, attribute, None) for given in tokens]
        present = [np.empty(0, np.int32), *(array for array in arrays if array is not None)]
        columns[column] = _lists(pl.Series(np.concatenate(present, dtype=np.int32)), arrays)
    for name in sorted({name for given in tokens if given for name in given.columns}):
        columns[_GIVEN + name] = _string_lists(
            [given.columns.get(name) if given else None for given in tokens]
        )
    return columns


def _given_tokens(table: pl.DataFrame) -> Iterator[GivenTokens | None]:
    if "token_starts" not in table:
        yield from repeat(None, len(table))
        return
    arrays = [_cut(table[name], _items(table[name]).to_numpy()) for name in _TOKEN_ARRAYS]
    given = {
        name.removeprefix(_GIVEN): _cut(table[name], _items(table[name]).to_list())
        for name in table.columns
        if name.startswith(_GIVEN)
    }
    for row, (starts, ends, sentence_starts, lines) in enumerate(zip(*arrays, strict=True)):
        columns = {name: rows[row] for name, rows in given.items() if rows[row] is not None}
        yield None if starts is None else GivenTokens(starts, ends, sentence_starts, columns, lines)


def _format_1_document(encoded: bytes, about: str, arrays: bytes | None) -> Document:
    """A row of the training text in a model of format 1."""
    text = encoded.decode(errors="surrogatepass")
    id, source, line, spans, *layout = json.loads(about)
    entities = [Entity(start, end, label, text[start:end]) for start, end, label in spans]
    if arrays is None:
        return Document(text, id, entities, None, source, line)
    count, has_lines, columns = layout
    numbers = np.frombuffer(arrays, "<i4")
    lines = numbers[2 * count : 3 * count] if has_lines else None
    given = GivenTokens(
        numbers[:count], numbers[count : 2 * count], numbers[(2 + has_lines) * count :], columns, lines
    )
    return Document(text, id, entities, given, source, line)
