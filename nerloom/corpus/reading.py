"""Reading corpora and raw text, in whatever format each file turns out to have."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from nerloom.base.errors import InputError
from nerloom.base.terminal import printable
from nerloom.corpus.copies import Copy, keep_best_copies
from nerloom.corpus.document import Document
from nerloom.corpus.files import STANDARD_INPUT, suffix_of, text_of_annotations, with_members
from nerloom.corpus.formats import catalogue
from nerloom.corpus.layers import merge_layer
from nerloom.corpus.options import MAX_LABELS, ReadOptions
from nerloom.corpus.source import Corpus, Dropped, Repair, Source, Standing, file_names, quoted

__all__ = ["Corpus", "Dropped", "ReadOptions", "Repair", "read_corpus", "read_raw"]

_DEFAULTS = ReadOptions()


def read_corpus(paths: Sequence[str | Path], options: ReadOptions = _DEFAULTS) -> Corpus:
    """The annotated documents of some files, with all that gave way or was mended."""
    corpus, copies = Corpus(), list[Copy]()
    for source in _sources(paths, options, annotated=True):
        further = [source.with_options(layer) for layer in options.layers[1:]]
        own = _read_layer(source)
        for layer in further:
            merge_layer(source, own, layer, _read_layer(layer))
        documents = own.documents
        corpus.documents += documents
        corpus.dropped += sorted(own.dropped, key=lambda each: each.line if isinstance(each.line, int) else 0)
        corpus.repairs += own.repairs
        if source.is_export and not options.predicted:
            copies += [Copy(each, source.standings.get(id(each), Standing.ANNOTATED)) for each in documents]
    keep_best_copies(corpus, copies)
    if any(document.meta for document in corpus.documents):
        require_entities(corpus, paths, options)
    _check_labels(corpus.documents)
    return corpus


def _read_layer(source: Source) -> Corpus:
    corpus = Corpus(list(catalogue.read(source)), source.dropped, source.repairs)
    if source.lacks_annotations:
        require_entities(corpus, [source.file], source.options)
    return corpus


def read_raw(
    paths: Sequence[str | Path],
    options: ReadOptions = _DEFAULTS,
    *,
    say: Callable[[str], object] | None = None,
    on_columns: Callable[[Any], None] | None = None,
) -> Iterator[Document]:
    """Documents without entities, streamed: those of plain text, markup, tables or annotated files.

    `say` hears each decision that an option could change, for the first file that it applies to.
    With `on_columns`, which hears each table's header, documents keep their whole `row`.
    """
    said: set[str] = set()

    def note(file: str, decision: str) -> None:
        if say and decision not in said:
            said.add(decision)
            say(f"{file}: {decision}")

    for source in _sources(paths, options, annotated=False):
        source.on_note, source.on_columns = note, on_columns
        yield from catalogue.read(source)


def _sources(names: Sequence[str | Path], options: ReadOptions, annotated: bool) -> Iterator[Source]:
    paths = with_members(map(Path, names), readmes=options.readmes)
    brat_texts = {text_of_annotations(path) for path in paths if suffix_of(path) == ".ann"}
    named = file_names(map(str, paths))
    for path in paths:
        if path not in brat_texts:
            yield Source(
                path,
                options.layers[0],
                annotated=annotated,
                name=named[str(path)] if path != STANDARD_INPUT else "",
            )


def require_entities(corpus: Corpus, files: Sequence[str | Path], options: ReadOptions) -> None:
    """Annotations that we failed to find would otherwise teach a model that their names are no names."""
    if options.predicted or options.format == "text" or any(each.entities for each in corpus.documents):
        return
    place = str(files[0]) + (f" and {len(files) - 1:,} more" if files[1:] else "")
    unread = dict.fromkeys(str(key) for document in corpus.documents for key in document.meta)
    reasons = Counter(each.reason for each in corpus.dropped)
    causes = [f"Dropped ({reason}): {count:,}." for reason, count in reasons.most_common(3)]
    if any("prediction" in reason for reason in reasons):
        causes.append("`nerloom convert --predicted` reads predictions.")
    if unread:
        causes.append(f"These fields were not read: {quoted(', '.join(unread), 300)}.")
    remedy = (
        "If a field or column holds tags, or spans with offsets, name it with `tag_column` (--tag-column). "
        "Raw text goes to `unannotated`, `tag` or `suggest`."
    )
    raise InputError(" ".join([f"{place}: no entities found.", *causes, remedy]))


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
