"""Replacing entities by their labels."""

from dataclasses import replace

from nerloom.corpus.document import Document, Entity


def redacted(document: Document) -> Document:
    """Entities that overlap go as one, under the label of the longest, so that no part of any is left.

    Of Markdown and HTML only the prose is left, since links, comments and scripts were never searched.
    """
    pieces, position = list[str](), 0
    longest: Entity | None = None
    for entity in sorted(document.entities, key=lambda entity: entity.start):
        if longest is None or entity.start >= position:
            pieces += document.text[position : entity.start], ""
            longest = entity
        elif entity.end - entity.start > longest.end - longest.start:
            longest = entity
        pieces[-1], position = f"[{longest.label}]", max(position, entity.end)
    text = "".join(pieces) + document.text[position:]
    return replace(
        document, text=text, entities=[], tokens=None, covers=None, entity_lines=None, original=None
    )
