"""The table of formats, and which of them a file is in."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from nerloom.corpus.document import Document
from nerloom.corpus.format_names import READ_FORMATS
from nerloom.corpus.formats import (
    bioc,
    brat,
    columns,
    conllu,
    docbin,
    hipe,
    inline,
    json_files,
    ontonotes,
    prose,
    pubtator,
    rasa,
    records,
    tables,
    tagged_words,
    webanno,
)
from nerloom.corpus.options import EXCEL_SUFFIXES
from nerloom.corpus.source import Source


class Format(NamedTuple):
    read: Callable[[Source], Iterator[Document]]
    suffixes: tuple[str, ...] = ()
    """A file with one of these is in this format, or in an earlier one that shares the suffix and fits."""
    fits: Callable[[Source], object] = lambda source: False
    """Whether the start of a file is in this format."""


_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
FORMATS = {
    "brat": Format(brat.read, (".ann",)),
    "parquet": Format(records.read_parquet, (".parquet",)),
    "docbin": Format(docbin.read, (".spacy",)),
    "markdown": Format(prose.read_markdown, fits=prose.is_markdown),
    "html": Format(prose.read_html, fits=prose.is_html),
    "bioc": Format(bioc.read, _JSON_SUFFIXES, bioc.fits),
    "json": Format(records.read_json, _JSON_SUFFIXES, lambda source: json_files.START.match(source.head)),
    "webanno": Format(webanno.read, fits=webanno.fits),
    "hipe": Format(hipe.read, fits=hipe.fits),
    "ontonotes": Format(ontonotes.read, fits=ontonotes.fits),
    "pubtator": Format(pubtator.read, fits=pubtator.fits),
    "rasa": Format(rasa.read, fits=rasa.fits),
    "conllu": Format(conllu.read, fits=conllu.fits),
    "tables": Format(tables.read, (".csv", *EXCEL_SUFFIXES), tables.looks_like_table),
    "tagged-words": Format(tagged_words.read, fits=tagged_words.fits),
    "inline": Format(inline.read, fits=inline.fits),
    "columns": Format(columns.read, fits=columns.fits),
    "text": Format(prose.read_plain),
}
"""In the order in which they are tried."""


def read(source: Source) -> Iterator[Document]:
    """The documents of one file, in the format that the options name or else the one that it has."""
    if (chosen := source.options.format) and (chosen, source.suffix) != ("spacy", ".spacy"):
        return FORMATS[READ_FORMATS[chosen]].read(source)
    *others, last = [each for each in FORMATS.values() if source.suffix in each.suffixes] or FORMATS.values()
    return next((each for each in others if each.fits(source)), last).read(source)
