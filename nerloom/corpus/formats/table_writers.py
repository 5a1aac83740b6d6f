"""Documents as CSV or Parquet: a row for each, with all the columns that it came with and its entities."""

import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, batched, groupby
from tempfile import TemporaryFile
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from nerloom.corpus.batches import batches
from nerloom.corpus.document import Document, Entity
from nerloom.corpus.formats.arrow_cells import (
    Columns,
    append_table,
    appended_tables,
    column_of,
    conformed,
    text_column,
)
from nerloom.corpus.formats.json_text import entities_json
from nerloom.corpus.sheets import FORMULA, FORMULA_GUARD, NUMBER
from nerloom.corpus.source import whole

ENTITIES = "entities"
_ENTITY = pa.struct(
    zip(
        Entity._fields,
        (pa.int64(), pa.int64(), pa.string(), pa.string(), pa.float64(), pa.string()),
        strict=True,
    )
)
_OWN_COLUMNS = ("id", "text", "covers")
_BATCH_CHARACTERS = 1_000_000


def write(documents: Iterable[Document], format: str, columns: Columns, redacted: bool) -> Iterator[bytes]:
    """The rows wait in a temporary file, since the last of them may bring a column or change one's type."""
    with TemporaryFile() as waiting:
        for batch in batches(documents, _BATCH_CHARACTERS, mixed=True):
            for run, cells in input_tables(batch):
                columns.add(cells := _with_texts(cells, run) if redacted else cells)
                append_table(cells, waiting)
                append_table(pa.table({ENTITIES: entity_column(run, format)}), waiting)
        schema = columns.schema or pa.schema({"id": pa.string(), "text": pa.string()})

        def finished(cells: pa.Table, entities: pa.Array) -> pa.Table:
            table = conformed(cells, schema)
            # An earlier annotation would spell out the very names that were replaced.
            kept = [name for name in schema.names if name.replace("input_", "") != ENTITIES]
            return table.select(kept) if redacted else _with_entities(table, entities)

        tables = (
            finished(cells, found[0]) for cells, found in batched(appended_tables(waiting), 2, strict=True)
        )
        yield from _file_of(tables, finished(schema.empty_table(), entity_column([], format)), format)


def tagged_bytes(tables: Sequence[pa.Table], documents: Sequence[Document], format: str) -> bytes:
    """A file of tables that have the same columns, and a row for each of the documents between them."""
    table = _with_entities(pa.concat_tables(tables), entity_column(documents, format))
    return b"".join(_file_of([table], table[:0], format))


def input_tables(documents: Iterable[Document]) -> Iterator[tuple[list[Document], pa.Table]]:
    """Runs of the documents, each with the rows that they came from."""
    for _, group in groupby(documents, _arrow_batch):
        run = list(group)
        if (row := run[0].row) is None or isinstance(row.cells, dict):
            rows = [each.row.cells if each.row else _own_cells(each) for each in run]
            names = dict.fromkeys(name for cells in rows for name in cells)
            yield run, pa.table({whole(name): column_of([row.get(name) for row in rows]) for name in names})
        else:
            positions = [each.row.position for each in run if each.row]
            start, end = positions[0], positions[0] + len(run)
            cells = (
                row.cells[start:end] if positions == list(range(start, end)) else row.cells.take(positions)
            )
            yield run, pa.Table.from_batches([cells])


def _arrow_batch(document: Document) -> int | None:
    return None if (row := document.row) is None or type(row.cells) is dict else id(row.cells)


def _own_cells(document: Document) -> dict[str, Any]:
    cells: dict[str, Any] = {"id": document.id, "text": (document.original or document).text}
    if document.covers is not None:
        cells["covers"] = sorted(document.covers)
    for name, value in document.meta.items():
        cells[name_aside(name, document.meta) if name in _OWN_COLUMNS else name] = value
    return cells


def name_aside(name: str, taken: Any) -> str:
    """A name for the user's column, where ours needs the one that it has."""
    while name in taken:
        name = f"input_{name}"
    return name


def _with_texts(table: pa.Table, documents: list[Document]) -> pa.Table:
    """With each document's text in the cell that it was read from."""
    names = [each.row.text_column if each.row else "text" for each in documents]
    for name in dict.fromkeys(names):
        cells = zip(text_column(table[name]).to_pylist(), names, documents, strict=True)
        texts = [each.text if cell and own == name else cell for cell, own, each in cells]
        table = table.set_column(table.column_names.index(name), name, pa.array(texts, pa.string()))
    return table


def entity_column(documents: Sequence[Document], format: str = "parquet") -> pa.Array:
    """In CSV it is JSON, whose offsets count in the cell as it is written, behind any guard."""
    documents = [each.as_in_file() if each.original else each for each in documents]
    if format == "csv":
        guarded = _is_formula(pa.array([each.text for each in documents], pa.large_string())).to_pylist()
        lists = (
            [e._replace(start=e.start + 1, end=e.end + 1) for e in each.entities] if shift else each.entities
            for each, shift in zip(documents, guarded, strict=True)
        )
        return pa.array(list(map(entities_json, lists)), pa.string())
    entities = [entity for each in documents for entity in each.entities]
    values = zip(*entities, strict=True) if entities else [()] * len(_ENTITY)
    fields = [pa.array(own, field.type) for own, field in zip(values, _ENTITY, strict=True)]
    offsets = pa.array([0, *accumulate(len(each.entities) for each in documents)], pa.int32())
    return pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(fields, fields=list(_ENTITY)))


def _with_entities(table: pa.Table, entities: pa.Array) -> pa.Table:
    if ENTITIES in (names := table.column_names):
        table = table.rename_columns({ENTITIES: name_aside(ENTITIES, names)}).replace_schema_metadata()
    return table.append_column(ENTITIES, entities)


def _file_of(tables: Iterable[pa.Table], empty: pa.Table, format: str) -> Iterator[bytes]:
    """One file of tables that all have the columns of `empty`."""
    from pyarrow import csv, parquet

    sink, is_csv = io.BytesIO(), format == "csv"
    schema = _for_csv(empty).schema if is_csv else empty.schema
    with (
        csv.CSVWriter(sink, schema)
        if is_csv
        else parquet.ParquetWriter(sink, schema, compression="zstd") as writer
    ):
        for table in tables:
            writer.write_table(_for_csv(table) if is_csv else table)
            yield sink.getvalue()
            sink.seek(0)
            sink.truncate()
    yield sink.getvalue()


def _for_csv(table: pa.Table) -> pa.Table:
    columns = []
    for column in table.columns:
        kind, types = column.type, pa.types
        if types.is_string(kind) or types.is_large_string(kind):
            columns.append(_guarded(column.cast(pa.string())))
        elif (types.is_primitive(kind) or types.is_decimal(kind)) and not types.is_duration(kind):
            columns.append(column)
        else:
            columns.append(_guarded(text_column(column)))
    return pa.Table.from_arrays(columns, _guarded(pa.array(table.column_names, pa.string())).to_pylist())


def _is_formula(cells: pa.Array) -> pa.Array:
    return pc.and_not(pc.match_substring_regex(cells, FORMULA), pc.match_substring_regex(cells, NUMBER))


def _guarded(cells: pa.Array) -> pa.Array:
    return pc.if_else(_is_formula(cells), pc.utf8_replace_slice(cells, 0, 0, FORMULA_GUARD), cells)
