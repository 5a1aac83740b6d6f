"""What each tool's records have of their own: bookkeeping, verdicts, and ways to nest or count spans.

A shape that differs only in the names of its keys needs no row here, but one in `record_spans`.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from nerloom.corpus.countings import UTF_16
from nerloom.corpus.formats.record import Record
from nerloom.corpus.formats.record_spans import is_span, refusal
from nerloom.corpus.formats.tool_writers import DOCCANO_COUNTINGS
from nerloom.corpus.source import Source


def _nerloom(source: Source, record: Record) -> None:
    if (covers := record.take(["covers"], list)) is not None and source.annotated:
        record.covers = frozenset(map(str, covers))
    if not record.get("covers"):  # A table's cell for a text that is completely annotated.
        record.discard("covers")


def _doccano(source: Source, record: Record) -> None:
    if record.take(["comments"], list) is not None:
        record.counting = UTF_16
    if stated := DOCCANO_COUNTINGS.get(str(record.get("offsets"))):
        record.counting, record.counting_is_stated = stated, True
        record.suggested = record.take(["suggested"], str) or ""
        record.discard("offsets")


def _prodigy(source: Source, record: Record) -> None:
    if str(record.get("answer")).strip().lower() in ("accept", "reject", "ignore"):
        record.not_gold, record.is_finished = refusal(record.take(["answer"])), True
    if (is_binary := record.get("isbinary")) or (is_binary is None and record.get("viewid") == "ner"):
        record.is_part, record.covers = True, frozenset()
    record.discard("inputhash", "taskhash", "isbinary", "viewid", "sessionid", "annotatorid")


def _spacy_tokens(source: Source, record: Record) -> None:
    """Prodigy and spaCy describe each token, which is no field of the user's."""
    match record.get("tokens"):
        case [{"start": _, "end": _}, *_]:
            record.discard("tokens", "sents")


def _cancelled(source: Source, record: Record) -> None:
    if record.get("wascancelled") is True:
        record.not_gold = "the annotation was cancelled"


def _dataturks(source: Source, record: Record) -> None:
    """Offsets are under "points", with the end included, and null stands for no entities."""
    items: list[Any] = []
    for item in record.get("annotation") if isinstance(record.get("annotation"), list) else ():
        match item:
            case {"label": label, "points": [{"start": _, "end": int(end)} as point]}:
                items.append(point | {"end": end + 1, "label": label or None})
            case _:
                return
    if items or record.get("annotation") is None:
        record.discard("annotation")
        record.items, record.counting = items, UTF_16


def _sagemaker(source: Source, record: Record) -> None:
    """Beside each labelling job's result stands JOB-metadata."""
    for key in [key for key in record.fields if str(key).endswith("-metadata")]:
        if isinstance(about := record.fields.pop(key), dict):
            record.text = record.text or record.take(["source"], str)
            if about.get("human-annotated") == "no" or "failure-reason" in about:
                record.not_gold = "no person annotated the record"


def _argilla_1(source: Source, record: Record) -> None:
    if record.get("status") == "Discarded" or record.get("annotation") is None:
        record.not_gold = "the record was discarded or never annotated"
    record.is_finished = True
    record.discard("status", "metrics", "annotationagent", "predictionagent")


def _argilla_2(source: Source, record: Record) -> None:
    """Each question has a response from each user. Only the flattened export tells drafts from answers."""
    answers: dict[str, Any] = {}
    is_complete = record.take(["status"]) in ("completed", None)
    for question, responses in (record.take(["responses"], dict) or {}).items():
        match responses:
            case [*_, {"value": list(value)}] if is_complete:
                answers[question] = value
    for key in [str(key) for key in record.fields if str(key).endswith(".responses")]:
        values, states = record.fields.pop(key), record.fields.pop(key + ".status", None)
        record.fields.pop(key + ".users", None)
        if isinstance(values, list) and isinstance(states, list):
            submitted = [value for value, state in zip(values, states, strict=False) if state == "submitted"]
            answers |= {key.removesuffix(".responses"): value for value in submitted[-1:]}
    answers = {
        key: value for key, value in answers.items() if isinstance(value, list) and all(map(is_span, value))
    }
    inner = [record.take([key], dict) or {} for key in ("metadata", "fields")]
    record.discard("suggestions", "vectors", "serverid")
    record.add(inner[0] | inner[1] | answers)
    record.is_finished = True
    if not answers:
        record.not_gold = "the record has no submitted response"


def _gliner(source: Source, record: Record) -> None:
    if (tokens := record.take(["tokenizedtext"], list)) is not None:
        record.sentences, record.last_token_included = [tokens], True


def _scierc(source: Source, record: Record) -> None:
    """A list of tokens and a list of spans for each sentence. Token numbers run through the document."""
    lists = [record.get("sentences"), record.get("ner")]
    if all(isinstance(each, list) and all(isinstance(inner, list) for inner in each) for each in lists):
        record.sentences, record.last_token_included = record.take(["sentences"]), True
        record.items = [item for sentence in record.take(["ner"]) for item in sentence]
        if "dockey" in record.keys:
            record.add({"id": record.take(["dockey"])})


def _snips(source: Source, record: Record) -> None:
    """The text comes in chunks, of which some are entities."""
    chunks = record.get("data")
    if isinstance(chunks, list) and all(
        isinstance(c, dict) and isinstance(c.get("text"), str) for c in chunks
    ):
        record.text, record.items = "", []
        for chunk in record.take(["data"]):
            start, record.text = len(record.text), record.text + chunk["text"]
            if "entity" in chunk:
                record.items.append([start, len(record.text), chunk["entity"]])


def _uie(source: Source, record: Record) -> None:
    """A record for each text and label. "Pia的雇主" and "employer of Pia" ask for a relation."""
    results, prompt = record.get("resultlist"), record.get("prompt")
    if isinstance(prompt, str) and isinstance(results, list) and all(isinstance(r, dict) for r in results):
        record.discard("resultlist", "prompt")
        record.items, record.is_part = [result | {"label": prompt} for result in results], True
        subject = prompt.rpartition("的")[0] or prompt.partition(" of ")[2]
        if prompt.endswith("]") or (subject and subject in str(record.get("content"))):
            record.not_gold = "the prompt asks for a relation or a class"


def _spacy_2(source: Source, record: Record) -> None:
    """A paragraph of version 2's training format."""
    match record.get("sentences"):
        case [{"tokens": [{"orth": _}, *_]}, *_]:
            try:
                sentences = [sentence["tokens"] for sentence in record.take(["sentences"])]
                record.sentences = [[token["orth"] for token in tokens] for tokens in sentences]
                record.tags = [[token.get("ner", "O") for token in tokens] for tokens in sentences]
            except KeyError, TypeError:
                problem = 'a spaCy paragraph needs "sentences" of "tokens" with an "orth".'
                raise source.error(record.line, problem) from None
            record.tag_key = "ner"
            record.discard("raw", "entities")


Shape = Callable[[Source, Record], None]
_SHAPES: list[tuple[Shape, list[str]]] = [
    (_nerloom, ["covers", "entities"]),
    (_doccano, ["Comments|suggested"]),
    (_prodigy, ["[Aa]nswer|_input_hash|_view_id|_is_binary"]),
    (_spacy_tokens, ["tokens", "text"]),
    (_cancelled, ["was_cancelled"]),
    (_dataturks, ["content", "annotation"]),
    (_sagemaker, ["source", ".+-metadata"]),
    (_argilla_1, ["annotation", "annotation_agent|prediction_agent"]),
    (_argilla_2, ["fields", "responses"]),
    (_argilla_2, [r".+\.responses\.status"]),
    (_gliner, ["tokenized_text"]),
    (_scierc, ["sentences", "ner"]),
    (_snips, ["data"]),
    (_uie, ["prompt", "result_list"]),
    (_spacy_2, ["sentences"]),
]
"""Each with the keys that show it, as patterns. A record may have several shapes."""


@lru_cache(1024)
def shapes_with(keys: tuple[str, ...]) -> list[Shape]:
    return [
        shape
        for shape, marks in _SHAPES
        if all(any(re.fullmatch(mark, str(key)) for key in keys) for mark in marks)
    ]
