"""Several columns or fields of tags in one file. Each is read as if alone, and their entities are joined."""

from collections import Counter

from nerloom.base.errors import InputError
from nerloom.corpus.source import Corpus, Source, quoted


def merge_layer(source: Source, corpus: Corpus, layer: Source, further: Corpus) -> None:
    """Add to `corpus` what another reading of its file found. An entity that both have counts once."""
    places = [[(each.line, len(each.text)) for each in side.documents] for side in (corpus, further)]
    if places[0] != places[1]:
        names = " and ".join(quoted(each.options.tag_column) for each in (source, layer))
        raise InputError(f"{source.file}: {names} do not annotate the same documents. Name only one of them.")
    for document, other in zip(corpus.documents, further.documents, strict=True):
        known = {entity[:3] for entity in document.entities}
        new = [e._replace(text=document.text[e.start : e.end]) for e in other.entities if e[:3] not in known]
        document.entities = sorted(document.entities + new, key=lambda entity: (entity.start, -entity.end))
        document.entity_lines = (other.entity_lines or {}) | (document.entity_lines or {}) or None
        document.meta = {key: value for key, value in document.meta.items() if key in other.meta}
        if new:
            source.standings.pop(id(document), None)
    corpus.dropped += (Counter(further.dropped) - Counter(corpus.dropped)).elements()
    corpus.repairs += (Counter(further.repairs) - Counter(corpus.repairs)).elements()
