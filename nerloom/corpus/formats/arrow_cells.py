"""Between Python's values and Arrow's columns, where a column that has no one type becomes text."""

import os
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time
from json.encoder import encode_basestring
from math import isfinite
from pathlib import Path
from types import NoneType
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from nerloom.base.errors import InputError
from nerloom.corpus.formats.json_text import JsonFields, as_text, json_text
from nerloom.corpus.source import quoted, whole

_EXACT_IN_FLOAT = 2**53
_PACKING = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_UNPACKING = pa.ipc.IpcReadOptions(use_threads=False)
_UNFIT = (pa.ArrowException, OverflowError, UnicodeEncodeError, TypeError)


def texts_of(column: pa.Array) -> list[str]:
    """A null is an empty text."""
    try:
        return column.cast(pa.large_string()).fill_null("").to_pylist()
    except pa.ArrowNotImplementedError:
        return list(map(as_text, column.to_pylist()))


def row_fields(batch: pa.RecordBatch) -> Iterator[JsonFields]:
    """Spelled a column at a time, which is several times faster than a row at a time."""
    template = (
        "{" + ", ".join(json_text(name).replace("%", "%%") + ": %s" for name in batch.column_names) + "}"
    )
    return map(JsonFields, map(template.__mod__, zip(*map(_json_cells, batch.columns), strict=True)))


def _json_cells(column: pa.Array) -> list[str]:
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):
        return _json_cells(column.dictionary_decode())
    if types.is_integer(kind) or types.is_boolean(kind):
        return column.cast(pa.string()).fill_null("null").to_pylist()
    if types.is_floating(kind):
        return [repr(each) if each is not None and isfinite(each) else "null" for each in column.to_pylist()]
    if types.is_timestamp(kind) or types.is_date(kind):
        column = pc.replace_substring(column.cast(pa.string()), " ", "T")
    spell = encode_basestring if column.type in (pa.string(), pa.large_string()) else json_text
    return ["null" if each is None else spell(each) for each in column.to_pylist()]


def column_of(values: Sequence[Any]) -> pa.Array:
    kinds = set(map(type, values)) - {NoneType}
    if kinds == {date, datetime}:  # A workbook's time at midnight is read as a day.
        values = [datetime.combine(each, time()) if type(each) is date else each for each in values]
    elif len(kinds) > 1 and kinds != {int, float}:
        return _as_texts(values)
    try:
        column = pa.array(values)
    except _UNFIT:
        return _as_texts(values)
    # Parquet has no type for an object without fields.
    return _as_texts(values) if "struct<>" in str(column.type) else column


def text_column(column: pa.ChunkedArray) -> pa.Array:
    return _as_texts(column.to_pylist())


def _as_texts(values: Sequence[Any]) -> pa.Array:
    return pa.array([None if value is None else whole(as_text(value)) for value in values], pa.string())


class Columns:
    """The columns of several tables, each with a type that holds all its values."""

    def __init__(self) -> None:
        self._fields: dict[str, pa.Field] = {}
        self._unlike_floats: set[str] = set()
        self._has_rows = False
        self._metadata: list[dict[bytes, bytes] | None] = []

    def declare(self, header: Sequence[str] | pa.Schema) -> None:
        """A file's header, so that a table without rows keeps its columns."""
        if isinstance(header, pa.Schema):
            self._metadata.append(header.metadata)
        for field in header if isinstance(header, pa.Schema) else (pa.field(n, pa.null()) for n in header):
            self._widen(field)

    def add(self, table: pa.Table) -> None:
        for name in self._fields.keys() - table.column_names:
            self._fields[name] = self._fields[name].with_nullable(True)
        for field, column in zip(table.schema, table.columns, strict=True):
            if pa.types.is_integer(field.type):
                extremes = (each.as_py() or 0 for each in pc.min_max(column).values())
                if max(map(abs, extremes)) > _EXACT_IN_FLOAT:
                    self._unlike_floats.add(field.name)
            self._widen(field)
        self._has_rows = True

    @property
    def schema(self) -> pa.Schema:
        """With a lone file's metadata, from which pandas restores its index and types."""
        is_lone = len(self._metadata) == 1
        fields = [field if is_lone else field.with_nullable(True) for field in self._fields.values()]
        return pa.schema(fields, self._metadata[0] if is_lone else None)

    def _widen(self, field: pa.Field) -> None:
        if self._has_rows and field.name not in self._fields:
            field = field.with_nullable(True)
        if (known := self._fields.setdefault(field.name, field)) == field:
            return
        try:
            schemas = [pa.schema([known]), pa.schema([field])]
            [wider] = pa.unify_schemas(schemas, promote_options="permissive")
        except pa.ArrowException:
            wider = None
        if wider is None or (pa.types.is_floating(wider.type) and field.name in self._unlike_floats):
            wider = pa.field(field.name, pa.string())
        self._fields[field.name] = wider


def conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """With the columns and types that `Columns` found for it and others."""
    columns = []
    for field in schema:
        if field.name not in table.column_names:
            columns.append(pa.nulls(len(table), field.type))
        elif (column := table[field.name]).type != field.type and field.type == pa.string():
            columns.append(text_column(column))
        else:
            try:
                columns.append(column if column.type == field.type else column.cast(field.type))
            except pa.ArrowException as error:
                problem = f"No one type holds all the values of the column {quoted(field.name)}"
                raise InputError(f"{problem}. Write jsonl, or tag each file by itself.") from error
    return pa.Table.from_arrays(columns, schema=schema)


def append_table(table: pa.Table, file: IO[bytes]) -> None:
    """To a file of tables that each have their own columns."""
    with pa.ipc.new_stream(file, table.schema, options=_PACKING) as writer:
        writer.write_table(table)


def appended_tables(file: IO[bytes]) -> Iterator[pa.Table]:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    while file.tell() < size:
        yield pa.ipc.open_stream(file, options=_UNPACKING).read_all()


def save_tables(tables: Iterable[pa.Table], path: Path) -> None:
    with path.open("wb") as file:
        for table in tables:
            append_table(table, file)


def load_tables(path: Path) -> list[pa.Table]:
    with path.open("rb") as file:
        return list(appended_tables(file))
