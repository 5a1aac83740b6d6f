"""BioC, in XML or JSON: passages or sentences at offsets in a document, and annotations located in them."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.parsers import expat

from nerloom.base.errors import InputError
from nerloom.corpus.document import Document, Line
from nerloom.corpus.formats.brat import join_fragments
from nerloom.corpus.formats.json_files import Records, json_records
from nerloom.corpus.options import MAX_JSON_DEPTH, MAX_RECORD_CHARACTERS
from nerloom.corpus.source import Source, quoted, whole
from nerloom.corpus.spans import Annotated, Span, place_spans
from nerloom.corpus.tags import plain_label

Node = dict[Any, Any]

_PASSAGES = re.compile(r'"passages"\s*:\s*\[')
_LISTED = ("passage", "sentence", "annotation", "location")
_LINE = object()
"""The key of an element's line, which no file can spell."""
_ATTRIBUTES = {"key", "offset", "length"}
_LABEL_KEYS = ("type", "entity_type", "label")
_UNITS = (("utf-8", 1), ("utf-16-le", 2))
"""The standard counts bytes, but most files count characters, and those from Java count UTF-16 units."""


class _Piece(NamedTuple):
    """A passage or sentence, with its offset in the file's terms and its start in our text."""

    offset: int
    start: int
    text: str


def fits(source: Source) -> bool:
    head = source.head[:50_000].lstrip()
    if head.startswith("<"):
        return "<collection" in head and "<document" in head
    return head.startswith(("{", "[")) and '"infons"' in head and _PASSAGES.search(head) is not None


def read(source: Source) -> Iterator[Document]:
    records = _xml_documents(source) if source.head.lstrip().startswith("<") else json_records(source)
    return place_spans(source, (each for line, record in records for each in _records(source, line, record)))


def _records(source: Source, line: Line, record: Any) -> Iterator[Annotated]:
    try:
        for document in record.get("documents", record.get("PubTator3", [record])):
            yield _annotated(source, line, document)
    except InputError:
        raise
    except AttributeError, KeyError, TypeError, ValueError, OverflowError:
        shape = "passages with an offset and a text, and annotations with an offset and a length"
        raise source.error(line, f"not a BioC document, which has {shape}. Export it again.") from None


def _annotated(source: Source, line: Line, document: Node) -> Annotated:
    passages = document["passages"]
    sentences = [each for passage in passages for each in passage.get("sentences") or ()]
    parts = [
        part for each in passages for part in ([each] if each.get("text") else each.get("sentences") or ())
    ]
    text, pieces = "", list[_Piece]()
    for part in sorted(parts, key=lambda part: int(part["offset"])):
        offset = int(part["offset"])
        if pieces:
            text += "\n\n" if offset - pieces[-1].offset - len(pieces[-1].text) > 1 else "\n"
        pieces.append(_Piece(offset, len(text), whole(part["text"])))
        text += pieces[-1].text
    holders = [document, *passages, *sentences] if source.annotated else []
    annotations = [each for holder in holders for each in holder.get("annotations") or ()]
    spans = [span for each in annotations for span in _spans(source, line, text, pieces, each)]
    return Annotated(source.document(text, line, whole(str(document.get("id") or "")) or None), spans)


def _spans(source: Source, line: Line, text: str, pieces: list[_Piece], annotation: Node) -> list[Span]:
    line, infons = annotation.get(_LINE, line), annotation.get("infons") or {}
    surface = whole(annotation.get("text") or "") or None
    keys = [source.options.tag_column] if source.options.tag_column else _LABEL_KEYS
    label = next((plain_label(whole(infons[key])) for key in keys if infons.get(key)), "")
    if not label:
        cause = f"the annotation has no infon {quoted(keys[0])}, only {quoted(', '.join(infons))}"
        raise source.error(line, f"{cause}. Name the one that holds its label with `tag_column`.")
    places = sorted((int(each["offset"]), int(each["length"])) for each in annotation.get("locations") or ())
    if not places or not pieces:
        source.drop(line, "the annotation has no place in the text", surface or "", label)
        return []
    edges = [edge for offset, length in places for edge in _locate(pieces, offset, length, surface)]
    return join_fragments(source, text, edges, Span(edges[0], edges[-1], label, line, surface))


def _locate(pieces: list[_Piece], offset: int, length: int, surface: str | None) -> tuple[int, int]:
    """The start and end in our text, in the first unit that gives the surface, or else in characters."""
    piece = pieces[max(bisect_right(pieces, offset, key=lambda piece: piece.offset) - 1, 0)]
    start = offset - piece.offset
    if surface and start >= 0 and not piece.text.startswith(surface, start):
        for encoding, width in _UNITS:
            before = len(piece.text.encode(encoding)[: start * width].decode(encoding, "ignore"))
            if piece.text.startswith(surface, before):
                start = before
                break
    if surface and piece.text.startswith(surface, start):
        length = len(surface)
    return piece.start + start, piece.start + start + length


def _xml_documents(source: Source) -> Records:
    """Each <document>, in the shape that it has in JSON. ElementTree would not give the lines."""
    parser = expat.ParserCreate()
    parser.buffer_text = True
    stack: list[tuple[Node, list[str]]] = [({}, [])]
    finished: list[Node] = []

    def start(name: str, attributes: dict[str, str]) -> None:
        if len(stack) > MAX_JSON_DEPTH:
            raise source.error(
                parser.CurrentLineNumber, f"XML is nested over {MAX_JSON_DEPTH} deep. Export it again."
            )
        stack.append(
            (
                {
                    **{key: attributes[key] for key in _ATTRIBUTES & attributes.keys()},
                    _LINE: parser.CurrentLineNumber,
                },
                [],
            )
        )

    def end(name: str) -> None:
        node, text = stack.pop()
        parent = stack[-1][0]
        if name == "document":
            finished.append({"passages": []} | node)
        elif name in _LISTED:
            parent.setdefault(f"{name}s", []).append(node)
        elif name == "infon":
            parent.setdefault("infons", {})[node.get("key", "")] = "".join(text)
        elif name in ("id", "offset", "text"):
            parent[name] = "".join(text)

    def refuse_entity(*_: object) -> None:
        remedy = "Write out the text that it stands for."
        raise source.error(parser.CurrentLineNumber, f"XML entities of a file's own are not read. {remedy}")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda text: stack[-1][1].append(text)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    size = 0
    try:
        for block in source.blocks():
            parser.Parse(block)
            if (size := 0 if finished else size + len(block)) > MAX_RECORD_CHARACTERS:
                raise source.too_long(parser.CurrentLineNumber)
            yield from ((document[_LINE], document) for document in finished)
            finished.clear()
        parser.Parse("", True)
        yield from ((document[_LINE], document) for document in finished)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise source.error(
            error.lineno, f"not valid XML ({cause}). Mend the line, or export it again."
        ) from None
