"""Reading corpora and raw text, in whatever format each file turns out to have."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from nerloom.base.errors import InputError
from nerloom.base.terminal import printable
from nerloom.corpus.document import Document
from nerloom.corpus.files import STANDARD_INPUT, suffix_of, text_of_annotations, with_members
from nerloom.corpus.formats import catalogue
from nerloom.corpus.options import MAX_LABELS, ReadOptions
from nerloom.corpus.source import Corpus, Dropped, Repair, Source, file_names, quoted

__all__ = ["Corpus", "Dropped", "ReadOptions", "Repair", "read_corpus", "read_raw"]

_DEFAULTS = ReadOptions()


def read_corpus(paths: Sequence[str | Path], options: ReadOptions = _DEFAULTS) -> Corpus:
    """The annotated documents of some files, with all that gave way or was mended."""
    corpus, exported = Corpus(), []
    for source in _sources(paths, options, annotated=True):
        documents = list(catalogue.read(source))
        corpus.documents += documents
        corpus.dropped += sorted(
            source.dropped, key=lambda each: each.line if isinstance(each.line, int) else 0
        )
        corpus.repairs += source.repairs
        if source.is_export and not options.predicted:
            exported += documents
    _keep_last_copies(corpus, exported)
    _check_labels(corpus.documents)
    return corpus


def read_raw(paths: Sequence[str | Path], options: ReadOptions = _DEFAULTS) -> Iterator[Document]:
    """Documents without entities, streamed: one a line of plain text, or those of an annotated file."""
    for source in _sources(paths, options, annotated=False):
        yield from catalogue.read(source)


def _sources(names: Sequence[str | Path], options: ReadOptions, annotated: bool) -> Iterator[Source]:
    paths = with_members(map(Path, names))
    brat_texts = {text_of_annotations(path) for path in paths if suffix_of(path) == ".ann"}
    named = file_names(map(str, paths))
    for path in paths:
        if path not in brat_texts:
            yield Source(
                path, options, annotated=annotated, name=named[str(path)] if path != STANDARD_INPUT else ""
            )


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
