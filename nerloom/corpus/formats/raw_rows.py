"""Tables that are to be tagged: a document for each row, whatever its other cells hold."""

import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, count, repeat
from typing import TYPE_CHECKING, Any, NamedTuple

from nerloom.base.errors import InputError
from nerloom.corpus.document import Document, TableRow
from nerloom.corpus.files import byte_blocks, suffix_of
from nerloom.corpus.formats.json_text import as_text
from nerloom.corpus.formats.record import spellings
from nerloom.corpus.formats.record_spans import TEXT_KEYS, holds_spans, tell_text_column
from nerloom.corpus.layout import HEADINGS, heading
from nerloom.corpus.limits import check_unpacked
from nerloom.corpus.literals import Shortened, parse_literal
from nerloom.corpus.sheets import FENCE, NUMBER, Cells, Padded, Row, is_workbook, peek
from nerloom.corpus.source import Source, quoted
from nerloom.corpus.tags import is_integer

if TYPE_CHECKING:
    from pyarrow import RecordBatch
    from pyarrow.parquet import ParquetFile

_SAMPLE_ROWS = 200
_BATCH_ROWS, _BATCH_BYTES = 8192, 4 << 20


class _Roles(NamedTuple):
    text: str
    id: str | None
    others: list[str]
    """Without annotations, which raw text loses."""


def find_column(names: Sequence[str], wanted: str) -> str | None:
    """By its name as it is written, or in any case and spacing, or by its number from 1."""
    if wanted in names:
        return wanted
    if alike := [name for name in names if heading(name) == heading(wanted)]:
        return alike[0]
    return names[int(wanted) - 1] if is_integer(wanted) and 1 <= int(wanted) <= len(names) else None


def no_column(source: Source, names: Sequence[str], wanted: str | None, role: str = "text") -> InputError:
    problem = f"no column is {quoted(wanted)}" if wanted else 'no column is headed "text"'
    present = ", ".join(quoted(name, 40) for name in names[:30])
    return InputError(f"{source.file}: {problem}, only {present}. Name the one to read with --{role}-column.")


def _text_column(source: Source, names: Sequence[str], strings: Sequence[str]) -> str | None:
    """`strings` are the columns that may hold texts. If there is only one, any name will do."""
    if wanted := source.options.token_column:
        return find_column(names, wanted)
    # Of "Sentence #" and "Sentence", the plain one is meant.
    keys = spellings(tuple(sorted(strings, key=str.isalpha)))
    usual = (keys[key] for key in TEXT_KEYS if key in keys)
    others = [name for name in strings if heading(name) != "id"]
    return next(usual, others[0] if len(others) == 1 else None)


def _roles(source: Source, sample: dict[str, list[Any]], strings: Sequence[str]) -> _Roles:
    names, options = list(sample), source.options
    if (text := _text_column(source, names, strings)) is None:
        raise no_column(source, names, options.token_column)
    if not options.token_column:
        tell_text_column(source, text)
    if (id := find_column(names, options.id_column or "id")) is None and options.id_column:
        raise no_column(source, names, options.id_column, "id")
    return _Roles(text, id, [n for n in names if n not in (text, id) and not holds_spans(n, sample[n])])


def sheet_documents(source: Source, top: Row, body: Iterator[Row]) -> Iterator[Document]:
    """A CSV file's cells stay the strings that they are, and a workbook's keep their types."""
    _, header = top
    names, wanted = _distinct(list(map(str, header))), source.options.text_column or ""
    # A column's number does not show whether there is a header, and a text taken for one would not be tagged.
    if is_integer(wanted) and wanted not in names:
        if any(re.match(NUMBER, each) for each in header) or len(header[int(wanted) - 1].split()) > 2:
            names, body = [f"column_{at + 1}" for at in range(len(header.values))], chain([top], body)
            header = Cells(names)
        else:
            source.tell("the first row is taken for a header.")
    first, body = peek(body, _SAMPLE_ROWS)
    sample = {name: [_parsed(row[at]) for _, row in first if row[at:]] for at, name in enumerate(names)}
    roles = _roles(source, sample, names)
    if source.on_columns:
        source.on_columns(names)
    # Where the headings are padded too, padding is no part of a cell.
    padded = Padded in map(type, header) and not is_workbook(source)
    for line, cells in _data_rows(header, body):
        values = [*map(str, cells)] if padded else cells.values
        row = dict(zip(names, [*values, *[None] * (len(names) - len(values))], strict=False))
        if len(cells) > len(names):
            if len(cells) > len(header.values) and not is_workbook(source):
                remedy = "Put a cell that holds the separator in quotation marks."
                raise source.error(
                    line, f"the row has {len(cells)} cells, but the header {len(names)}. {remedy}"
                )
            row |= {f"column_{at + 1}": values[at] for at in range(len(names), len(cells)) if cells[at]}
        id = as_text(row[roles.id]).strip() if roles.id is not None else ""
        document = source.document(as_text(row[roles.text]), line, id or None)
        if source.on_columns:
            document.row = TableRow(row, roles.text)
        else:
            document.meta = {name: row[name] for name in (*roles.others, *list(row)[len(names) :])}
        yield document


def _distinct(names: list[str]) -> list[str]:
    taken: dict[str, None] = {}
    for name in names:
        taken[next(each for n in count(1) if (each := f"{name}_{n}" if n > 1 else name) not in taken)] = None
    return list(taken)


def _parsed(cell: str) -> Any:
    try:
        return parse_literal(cell) if cell[:1] in ("[", "{") else cell
    except Shortened:
        return cell


def _data_rows(header: Cells, body: Iterator[Row]) -> Iterator[Row]:
    """Without the header's repeats, blank lines between wide rows, and the empty rows that end a sheet."""
    empty: list[int] = []
    is_wide = len(header) > 1
    for line, cells in body:
        if is_wide and cells == FENCE:
            continue
        if cells or (cells.values and not is_wide):
            yield from zip(empty, repeat(Cells()), strict=False)
            empty = []
            if not is_wide or cells != header:
                yield line, cells
        elif len(cells.values) > 1 or not is_wide:
            empty.append(line)


def parquet_documents(source: Source) -> Iterator[Document] | None:
    """None for a file of tokens or of a tool's tasks, which only the reader of records knows."""
    import pyarrow as pa

    batches = _parquet_batches(source)
    schema = (first := next(batches)).schema
    plain = [field.type.value_type if pa.types.is_dictionary(field.type) else field.type for field in schema]
    kinds = dict(zip(schema.names, plain, strict=True))
    strings = [name for name, kind in kinds.items() if "string" in str(kind) and not kind.num_fields]
    strings += [name for name, kind in kinds.items() if kind == pa.null() and heading(name) in TEXT_KEYS]
    nested = [heading(name) for name, kind in kinds.items() if kind.num_fields]
    chosen = _text_column(source, schema.names, strings)
    has_records = nested and (chosen not in strings or {*nested} & {*HEADINGS["token"], "data", "fields"})
    if has_records and not source.options.text_column:
        return None
    sample: dict[str, list[Any]] = {
        name: first[name][:_SAMPLE_ROWS].to_pylist() if heading(name) in nested else [] for name in kinds
    }
    roles = _roles(source, sample, strings)
    for name in (roles.text, roles.id):
        if name is not None and kinds[name].num_fields:
            raise InputError(f"{source.file}: {quoted(name)} holds lists or records. Name a column of text.")
    if source.on_columns:
        source.on_columns(schema)
    return _batch_documents(source, roles, first, batches)


def _parquet_batches(source: Source) -> Iterator[RecordBatch]:
    """At least one. Pages are read as they are needed, since a row group may be the whole file."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    path = source.path
    is_plain = path.is_file() and suffix_of(path) == path.suffix.lower()
    try:
        with path.open("rb") if is_plain else io.BytesIO(b"".join(byte_blocks(path))) as stream:
            file = ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
            check_unpacked(source.file, file.metadata.num_rows, stream.seek(0, io.SEEK_END))
            if len(set(file.schema_arrow.names)) < len(file.schema_arrow):
                raise InputError(f"{source.file}: two columns have the same name. Rename one.")
            if not file.metadata.num_rows:
                yield pa.RecordBatch.from_pylist([], schema=file.schema_arrow)
            # Asked for all row groups at once, the reader holds on to what it has read.
            for group in range(file.num_row_groups):
                for batch in file.iter_batches(_batch_rows(file, group), [group], use_threads=False):
                    batch.validate(full=True)
                    yield batch
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"{path}: cannot read the file ({error.strerror}). Check the path.") from error
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{source.file}: not a whole Parquet file. Export or copy it again.") from error


def _batch_rows(file: ParquetFile, number: int) -> int:
    group = file.metadata.row_group(number)
    return max(1, min(_BATCH_ROWS, _BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1)))


def _batch_documents(
    source: Source, roles: _Roles, first: RecordBatch, rest: Iterator[RecordBatch]
) -> Iterator[Document]:
    from nerloom.corpus.formats.arrow_cells import row_fields, texts_of

    batch, line, file, name = first, 1, source.file, source.name
    while batch is not None:
        lines = range(line, line := line + len(batch))
        try:
            texts = texts_of(batch[roles.text])
            ids = repeat("", len(batch)) if roles.id is None else texts_of(batch[roles.id])
        except ValueError:
            raise InputError(f"{file}: the texts or ids are bytes that are not UTF-8. Decode them.") from None
        documents = [
            Document(text, id or f"{name}:{line}", [], None, file, line)
            for text, id, line in zip(texts, ids, lines, strict=True)
        ]
        if source.on_columns:
            for position, document in enumerate(documents):
                document.row = TableRow(batch, roles.text, position)
        elif roles.others:
            for document, meta in zip(documents, row_fields(batch.select(roles.others)), strict=True):
                document.meta = meta
        yield from documents
        batch = next(rest, None)
