"""Label Studio's CoNLL export, whose tokens are not always those that were annotated."""

import re
from collections.abc import Iterable, Iterator

from nerloom.corpus.document import Document
from nerloom.corpus.source import Source, line_of
from nerloom.corpus.spans import Span, set_entities

GAP = " -X- _ "
"""What stands between a token and its tag."""
_UNCUT_CHINESE = re.compile(rf"[\u3400-\u9fff][\uff0c\u3002]\S*{GAP}[BI]-")
_STOP_ON_WORD = re.compile(rf"[^\W\d]{{5}}\.{GAP}")


def mended(source: Source, documents: Iterable[Document]) -> Iterator[Document]:
    if uncut := _UNCUT_CHINESE.search(source.head):
        problem = "Label Studio's CoNLL export cuts text only at spaces, so a whole sentence has one tag"
        raise source.error(source.head.count("\n", 0, uncut.start()) + 1, f"{problem}. Export JSON instead.")
    return (
        _without_full_stops(source, list(documents)) if _STOP_ON_WORD.search(source.head) else iter(documents)
    )


def _without_full_stops(source: Source, documents: list[Document]) -> Iterator[Document]:
    """It takes each task for one sentence, and so leaves all full stops but the last on their words."""
    from nerloom.text.language import detect_language
    from nerloom.text.segment import segment

    language = detect_language(document.text for document in documents)
    for document in documents:
        word_ends = set(segment([Document(document.text)], language).ends.tolist())
        spans = []
        for entity in document.entities:
            line = line_of(document, entity)
            if has_stop := entity.text[1:].endswith(".") and entity.end - 1 in word_ends:
                source.repair(line, "the full stop that Label Studio's export left on a name was taken off")
            spans.append(Span(entity.start, entity.end - has_stop, entity.label, line))
        document.tokens = None
        set_entities(source, document, spans)
        yield document
