"""Writing documents, as a stream, in the formats that other tools read."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from json.encoder import encode_basestring as _string
from typing import TextIO

from nerloom.base.errors import InputError, did_you_mean
from nerloom.corpus.batches import batches
from nerloom.corpus.display import html_page
from nerloom.corpus.document import Document, Entity
from nerloom.corpus.overlaps import flatten

_BATCH_CHARACTERS = 500_000
# JSON allows these unescaped, but terminals obey some of them and line readers break at others.
_RAW_CONTROLS = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_STRICT = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str)


def write_documents(documents: Iterable[Document], stream: TextIO, format: str) -> None:
    if format not in FORMATS:
        raise InputError(f'"{format}" is not a format that nerloom writes. {did_you_mean(format, FORMATS)}')
    for piece in FORMATS[format](documents):
        stream.write(piece)


def _escaped(line: str) -> str:
    if line.isascii() and "\x7f" not in line:
        return line
    return _RAW_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def _json(value: object) -> str:
    """A table's dates and decimals become text, and NaN, which JSON lacks, becomes null."""
    try:
        return _STRICT.encode(value)
    except ValueError:
        return _STRICT.encode(json.loads(json.dumps(value, default=str), parse_constant=lambda _: None))


def _jsonl(documents: Iterable[Document]) -> Iterator[str]:
    """Spelled out by hand, since building dictionaries for `json.dumps` takes as long as tagging."""
    for document in documents:
        entities = ", ".join(map(_entity_json, document.entities))
        id, text = _string(document.id), _string(document.text)
        rest = "" if document.covers is None else f', "covers": {_json(sorted(document.covers))}'
        if document.meta:
            rest += f', "meta": {_json(document.meta)}'
        yield _escaped(f'{{"id": {id}, "text": {text}, "entities": [{entities}]{rest}}}\n')


def _entity_json(entity: Entity) -> str:
    start, end, label, text, confidence = entity
    rest = "" if confidence is None else f', "confidence": {float(confidence)}'
    return f'{{"start": {start}, "end": {end}, "label": {_string(label)}, "text": {_string(text)}{rest}}}'


def _doccano(documents: Iterable[Document]) -> Iterator[str]:
    for document in documents:
        record = {"text": document.text, "label": [entity[:3] for entity in document.entities]}
        yield _escaped(json.dumps(record, ensure_ascii=False)) + "\n"


def _label_studio(documents: Iterable[Document]) -> Iterator[str]:
    """Tasks with predictions, named as in Label Studio's own template for named entities."""
    yield "["
    for number, document in enumerate(documents):
        results = [_label_studio_result(entity, f"e{at}") for at, entity in enumerate(document.entities)]
        task = {
            "data": {"id": document.id, "text": document.text},
            "predictions": [{"model_version": "nerloom", "result": results}],
        }
        yield (",\n" if number else "\n") + _escaped(json.dumps(task, ensure_ascii=False))
    yield "\n]\n"


def _label_studio_result(entity: Entity, id: str) -> dict[str, object]:
    value = {"start": entity.start, "end": entity.end, "text": entity.text, "labels": [entity.label]}
    score = {} if entity.confidence is None else {"score": float(entity.confidence)}
    return {"id": id, "from_name": "label", "to_name": "text", "type": "labels", "value": value, **score}


def _conll(documents: Iterable[Document]) -> Iterator[str]:
    """Token, tab, IOB2 tag. Documents are marked unless every one is a single sentence."""
    from nerloom.text.language import detect_language

    language, marked = None, False
    for batch in batches(documents, _BATCH_CHARACTERS, mixed=True):
        language = language or detect_language([document.text for document in batch])
        written = _conll_sentences(batch, language)
        marked = marked or any(len(sentences) > 1 for sentences in written)
        mark = ["-DOCSTART-\tO\n\n"] if marked else []
        yield "".join(chain.from_iterable(mark + sentences for sentences in written if sentences))


def _conll_sentences(documents: list[Document], language: str) -> list[list[str]]:
    """The rows of each sentence of each document."""
    from nerloom.corpus.schemes import TagScheme
    from nerloom.text.segment import segment, token_spans

    documents = [each.with_entities(flatten(each.entities)[0]) for each in documents]
    tokens = segment(documents, language, honour_entities=True)
    scheme = TagScheme("IOB2", tuple({entity.label for each in documents for entity in each.entities}))
    tags = scheme.encode(token_spans(documents, tokens, scheme.labels), tokens.sentence_starts).tolist()
    forms = (form if form.isprintable() else re.sub(r"[\t\r\n]", " ", form) for form in tokens.forms())
    rows = [f"{form}\t{scheme.tags[tag]}\n" for form, tag in zip(forms, tags, strict=True)]
    sentences = ["".join(rows[first:end]) + "\n" for first, end in pairwise(tokens.sentence_starts.tolist())]
    return [sentences[first:end] for first, end in pairwise(tokens.document_starts.tolist())]


FORMATS: dict[str, Callable[[Iterable[Document]], Iterator[str]]] = {
    "jsonl": _jsonl,
    "conll": _conll,
    "doccano": _doccano,
    "label-studio": _label_studio,
    "html": html_page,
}
