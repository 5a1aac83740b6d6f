"""The records of a JSON array, of JSON Lines or of a Parquet file, each with its line or row."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

from nerloom.base.errors import InputError
from nerloom.corpus.document import Line
from nerloom.corpus.files import byte_blocks
from nerloom.corpus.limits import check_unpacked
from nerloom.corpus.options import MAX_JSON_DEPTH, MAX_RECORD_CHARACTERS
from nerloom.corpus.source import Source

Records = Iterator[tuple[Line, Any]]

START = re.compile(
    r"""\s*(
        (\[\s*)? \{\s* "[^"\n]*" \s*:                      # an object, or an array of them
        | (\[\s*)? \[\s* "(?:[^"\\\n]|\\.)*+" \s*,\s*\{    # spaCy's pairs
        | \[\s*\]\s*$
    )""",
    re.VERBOSE,
)
"""How a file of records starts, and prose does not."""
_ARRAY = re.compile(r"\s*\[\s*[\[{\]]")
_SPREAD = re.compile(r"\s*[\[{][ \t]*[\r\n]")
_BETWEEN = re.compile(r"[\s,\ufeff\x1a]*")
_BYTES_PER_ROW = 16
"""What polars needs for a text, even an empty one."""
_DECODER = json.JSONDecoder(strict=False)


def json_records(source: Source) -> Records:
    """JSON Lines are streamed; an array, or records spread over lines, are read whole."""
    if _ARRAY.match(source.head) or _SPREAD.match(source.head):
        text = source.text()
        text = text if "\n" in text else text.replace("\r", "\n")
        is_one_line = "\n" not in text.strip()
        for number, (place, value) in enumerate(_values(source, text, 1), 1):
            yield f"record {number}" if is_one_line else place, value
    else:
        for number, line in enumerate(source.lines(), 1):
            value, end = _value(source, line, 0, number) if line[:1] == "{" else (None, -1)
            if end == len(line):
                yield number, value
            else:
                yield from _values(source, line, number)


def _values(source: Source, text: str, line: int) -> Records:
    """The values in a text that starts on `line`. An array of records is opened, to give each its line."""
    position = counted = 0
    in_array = False
    while (position := _BETWEEN.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        if text[position] == "]" if in_array else _ARRAY.match(text, position):
            in_array, position = not in_array, position + 1
            continue
        line += text.count("\n", counted, position)
        counted = position
        value, position = _value(source, text, position, line)
        yield line, value
    if in_array:
        last = line + text.rstrip().count("\n", counted)
        raise source.error(last, "the JSON array is never closed. Is the file cut off? Export it again.")


def _value(source: Source, text: str, start: int, line: int) -> tuple[Any, int]:
    too_deep = f"JSON is nested more than {MAX_JSON_DEPTH} deep, as no annotation is. Export it again."
    try:
        value, end = _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
        message = f"not valid JSON ({cause}, column {error.colno}). Mend the line, or export the file again."
        raise source.error(line + text.count("\n", start, error.pos), message) from None
    except RecursionError:
        raise source.error(line, too_deep) from None
    except ValueError:
        raise source.error(line, "a number has thousands of digits. Mend the line.") from None
    if end - start > MAX_RECORD_CHARACTERS:
        raise source.too_long(line)
    if text.count("[", start, end) + text.count("{", start, end) > MAX_JSON_DEPTH and _is_too_deep(value):
        raise source.error(line, too_deep)
    return value, end


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_JSON_DEPTH + 1):
        level = [
            each.values() if type(each) is dict else each for each in level if type(each) in (dict, list)
        ]
        if not level:
            return False
        level = [child for children in level for child in children]
    return True


def parquet_records(source: Source) -> Records:
    """The rows, with integer tags spelled out where Hugging Face has stored their names in the file."""
    import polars as pl

    data = b"".join(byte_blocks(source.path))
    try:
        rows = pl.scan_parquet(io.BytesIO(data)).select(pl.len()).collect().item()
        check_unpacked(source.file, rows * _BYTES_PER_ROW, len(data))
        table = pl.read_parquet(io.BytesIO(data))
        names = {} if source.options.labels else _class_names(pl.read_parquet_metadata(io.BytesIO(data)))
        spelled = (
            pl.col(column).list.eval(pl.element().replace_strict(dict(enumerate(tags)), default=None))
            for column, tags in names.items()
            if table.schema.get(column) == pl.List
        )
        return enumerate(table.with_columns(spelled).iter_rows(named=True), 1)
    except InputError:
        raise
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError) as error:
        raise InputError(f"{source.file}: not a whole Parquet file. Export or copy it again.") from error


def _class_names(metadata: dict[str, str]) -> dict[str, list[str]]:
    match json.loads(metadata.get("huggingface", "{}")):
        case {"info": {"features": dict(features)}}:
            pass
        case _:
            return {}
    names = {}
    for column, feature in features.items():
        match feature:
            case {"feature": {"names": list(tags)}} | [{"names": list(tags)}]:
                names[column] = tags
    return names
