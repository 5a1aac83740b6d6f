"""The table of formats, and which of them a file is in."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from nerloom.corpus.document import Document
from nerloom.corpus.format_names import READ_FORMATS
from nerloom.corpus.formats import brat, columns, conllu, json_files, records, tables
from nerloom.corpus.sheets import EXCEL_SUFFIXES
from nerloom.corpus.source import Source


class Format(NamedTuple):
    read: Callable[[Source], Iterator[Document]]
    suffixes: tuple[str, ...] = ()
    """These settle the format, whatever the file holds."""
    fits: Callable[[Source], object] = lambda source: False
    """Whether the start of a file with another suffix is in this format."""


def _read_text(source: Source) -> Iterator[Document]:
    return (source.document(line, number) for number, line in enumerate(source.lines(), 1))


FORMATS = {
    "brat": Format(brat.read, (".ann",)),
    "parquet": Format(records.read_parquet, (".parquet",)),
    "json": Format(
        records.read_json, (".json", ".jsonl", ".ndjson"), lambda source: json_files.START.match(source.head)
    ),
    "conllu": Format(conllu.read, fits=conllu.fits),
    "tables": Format(tables.read, (".csv", *EXCEL_SUFFIXES), tables.looks_like_table),
    "columns": Format(columns.read, fits=columns.fits),
    "text": Format(_read_text, fits=lambda source: True),
}
"""In the order in which they are tried."""


def read(source: Source) -> Iterator[Document]:
    """The documents of one file, in the format that the options name or else the one that it has."""
    if chosen := source.options.format:
        return FORMATS[READ_FORMATS[chosen]].read(source)
    by_suffix = (each for each in FORMATS.values() if source.suffix in each.suffixes)
    by_content = (each for each in FORMATS.values() if each.fits(source))
    return (next(by_suffix, None) or next(by_content)).read(source)
