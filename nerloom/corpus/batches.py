"""Streams of documents, cut into batches that are large enough for the kernels and small enough to stream."""

from collections.abc import Iterable, Iterator

from nerloom.corpus.document import Document

BATCH_CHARACTERS = 100_000
_OVERHEAD = 20  # so that a stream of empty documents is cut too


def batches(
    items: Iterable[str | Document], characters: int = BATCH_CHARACTERS, *, mixed: bool = False
) -> Iterator[list[Document]]:
    """Strings become documents. Those that came with different columns share a batch only if `mixed`."""
    batch: list[Document] = []
    size, columns = 0, 0
    for number, item in enumerate(items):
        document = Document(item, str(number)) if isinstance(item, str) else item
        if not isinstance(document, Document):
            raise TypeError(f"Expected a str or a Document, but item {number} is a {type(item).__name__}.")
        given = len(document.tokens.columns) if document.tokens else 0
        if given != columns and batch and not mixed:
            yield batch
            batch, size = [], 0
        batch.append(document)
        size, columns = size + len(document.text) + _OVERHEAD, given
        if size >= characters:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
