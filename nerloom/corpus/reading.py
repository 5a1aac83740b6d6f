"""Reading corpora and raw text, in whatever format each file turns out to have."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from nerloom.base.errors import InputError
from nerloom.base.terminal import printable
from nerloom.corpus.document import Document
from nerloom.corpus.files import split_lines, suffix_of, text_of_annotations
from nerloom.corpus.formats import brat, columns, conllu, json_files, records, tables
from nerloom.corpus.options import MAX_LABELS, READ_FORMATS, ReadOptions
from nerloom.corpus.sheets import EXCEL_SUFFIXES
from nerloom.corpus.source import Corpus, Dropped, Repair, Source, quoted

__all__ = ["Corpus", "Dropped", "ReadOptions", "Repair", "read_corpus", "read_raw"]

_DEFAULTS = ReadOptions()
_READER_OF_SUFFIX = {
    ".ann": "brat",
    ".parquet": "parquet",
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".csv", *EXCEL_SUFFIXES), "tables"),
}
_COLUMN_SUFFIXES = (".conll", ".iob", ".iob2", ".bio", ".bioes", ".bmes")


def read_corpus(paths: Sequence[str | Path], options: ReadOptions = _DEFAULTS) -> Corpus:
    """The annotated documents of some files, with all that gave way or was mended."""
    corpus, exported = Corpus(), []
    for source in _sources(paths, options, annotated=True):
        documents = list(_read(source))
        corpus.documents += documents
        corpus.dropped += sorted(source.dropped, key=lambda dropped: dropped.line)
        corpus.repairs += source.repairs
        if source.is_export and not options.predicted:
            exported += documents
    _keep_last_copies(corpus, exported)
    _check_labels(corpus.documents)
    return corpus


def read_raw(paths: Sequence[str | Path], options: ReadOptions = _DEFAULTS) -> Iterator[Document]:
    """Documents without entities, streamed: one a line of plain text, or those of an annotated file."""
    for source in _sources(paths, options, annotated=False):
        yield from _read(source)


def _sources(names: Sequence[str | Path], options: ReadOptions, annotated: bool) -> Iterator[Source]:
    paths = list(map(Path, names))
    brat_texts = {text_of_annotations(path) for path in paths if suffix_of(path) == ".ann"}
    return (Source(path, options, annotated=annotated) for path in paths if path not in brat_texts)


def _read_text(source: Source) -> Iterator[Document]:
    return (source.document(line, number) for number, line in enumerate(source.lines(), 1))


_READERS: dict[str, Callable[[Source], Iterator[Document]]] = {
    "brat": brat.read,
    "columns": columns.read,
    "conllu": conllu.read,
    "json": records.read_json,
    "parquet": records.read_parquet,
    "tables": tables.read,
    "text": _read_text,
}


def _read(source: Source) -> Iterator[Document]:
    chosen = source.options.format
    return _READERS[READ_FORMATS[chosen] if chosen else _recognise(source)](source)


def _recognise(source: Source) -> str:
    if reader := _READER_OF_SUFFIX.get(source.suffix):
        return reader
    if json_files.START.match(source.head):
        return "json"
    lines = split_lines(source.head[:50_000])[:300]
    if conllu.looks_like_conllu(lines):
        return "conllu"
    if tables.looks_like_table(source):
        return "tables"
    if source.annotated or source.suffix in _COLUMN_SUFFIXES or columns.looks_like_columns(lines):
        return "columns"
    return "text"


def _keep_last_copies(corpus: Corpus, exported: list[Document]) -> None:
    """In a tool's exports, a text that comes again with other entities has been corrected."""
    last = {document.text: document for document in exported}
    outdated = [document for document in exported if document.entities != last[document.text].entities]
    reason = "a later copy of the text is annotated differently"
    for document in outdated:
        place = (document.source, document.line, reason)
        corpus.dropped.append(Dropped(*place, document.text))
        corpus.dropped += [Dropped(*place, entity.text, entity.label) for entity in document.entities]
    gone = set(map(id, outdated))
    corpus.documents = [document for document in corpus.documents if id(document) not in gone]


def _check_labels(documents: list[Document]) -> None:
    labels: set[str] = set()
    for document in documents:
        for label in {entity.label for entity in document.entities} - labels:
            labels.add(label)
            place = f"{document.source}:{document.line}"
            if printable(label) != label:
                raise InputError(f"{place}: the label {quoted(label)} holds a control character. Remove it.")
            if len(labels) > MAX_LABELS:
                raise InputError(
                    f"{place}: more than {MAX_LABELS:,} labels, so these are probably not labels. "
                    "Name the column that holds the tags with `tag_column`."
                )
