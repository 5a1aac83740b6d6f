"""Tables with a text on each row, put into the shapes that the reader of records knows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from nerloom.corpus.formats.json_files import Records
from nerloom.corpus.formats.record_spans import TEXT_KEYS
from nerloom.corpus.layout import HEADINGS, heading, is_chunks
from nerloom.corpus.literals import Shortened, parse_literal
from nerloom.corpus.sheets import Padded, Row, peek
from nerloom.corpus.source import Source, quoted
from nerloom.corpus.tags import BETWEEN_TAGS, is_integer, is_tag

Record = dict[str, Any]

SAMPLE_ROWS = 200
_BROKEN_LIST = re.compile(r"""\[['"‘’“”].*['"‘’“”], ['"‘’“”].*\]""", re.DOTALL)
"""One that could not be parsed. Cut at its spaces, it would give tokens with quotation marks."""
_STARTS = ("start", "startoffset", "startchar", "charstart", "startindex", "startpos", "begin")
_ENDS = ("end", "endoffset", "endchar", "charend", "endindex", "endpos")
_LABELS = ("label", "entitylabel", "entitytype", "type", "tag", "category", "class", "entitygroup", "entity")
_SURFACES = ("entitytext", "mention", "surface", "span", "entity", "word", "text")


def text_records(source: Source, header: list[str], rows: Iterator[Row]) -> Records:
    sample, rows = peek((row for row in rows if row[1]), SAMPLE_ROWS)
    if source.annotated and has_offsets(header):
        return _span_rows(source, header, sample, rows)
    first = [record for _, record in _records(source, header, sample, header)]
    # A text may look like a list, as "[1]" does, but not every text.
    listed = [key for key in header if heading(key) not in TEXT_KEYS or _holds(first, key, list)]
    records = _records(source, header, rows, listed)
    tags = _tag_list_column(source, header, first) if source.annotated else None
    if tags and (words := _word_column(source, header, first, tags)):
        return ((line, _tagged(source, record, words, tags)) for line, record in records)
    return records


def has_offsets(header: list[str]) -> bool:
    return all(_named(header, names) for names in (_STARTS, _ENDS, _LABELS))


def _records(source: Source, header: list[str], rows: Iterable[Row], listed: list[str]) -> Records:
    """Rows as JSON would have them. Where the headings are padded too, padding is no part of a text."""
    padded = any(isinstance(key, Padded) for key in header)
    keys = list(map(str, header))
    text_keys = [] if padded else _named(keys, _text_headings(source))
    empty = dict.fromkeys(keys, "")
    for line, cells in rows:
        record: Record = empty | dict(zip(keys, cells, strict=False))
        if Padded in map(type, cells):
            record = {
                k: v.whole if k in text_keys and type(v) is Padded else str(v) for k, v in record.items()
            }
        for key in listed:
            if isinstance(value := record[key], str) and ("[" in value or "{" in value):
                try:
                    parsed = parse_literal(value.strip())
                except Shortened:
                    cause = f'NumPy left out the middle of the list in {quoted(key)}, and wrote "..."'
                    raise source.error(line, f"{cause}. Export the data as JSON Lines or Parquet.") from None
                record[key] = value if isinstance(parsed, str) else parsed
        yield line, record


def _named(header: list[str], names: Iterable[str], without: Iterable[str | None] = ()) -> list[str]:
    return [key for name in names for key in header if heading(key) == name and key not in without]


def _text_headings(source: Source) -> Iterable[str]:
    return [heading(source.options.token_column)] if source.options.token_column else TEXT_KEYS


def _holds(records: list[Record], key: str, kind: type) -> bool:
    return all(isinstance(record[key], kind) for record in records if record[key])


def _span_rows(source: Source, header: list[str], sample: list[Row], rows: Iterator[Row]) -> Records:
    """A span on each row, beside its text. The rows of one text are one record."""
    options = source.options
    first = [record for _, record in _records(source, header, sample, [])]
    texts = _named(header, _text_headings(source))
    if not texts:
        raise source.error(1, 'no column is headed "text". Name the one to read with `token_column`.')
    text = max(texts, key=lambda key: sum(len(record[key]) for record in first))
    label = (_named(header, [heading(options.tag_column or "")], [""]) + _named(header, _LABELS))[0]
    keys = {"start": _named(header, _STARTS)[0], "end": _named(header, _ENDS)[0], "label": label}
    if surfaces := _named(header, _SURFACES, [text, label]):
        keys["text"] = surfaces[0]
    groups: dict[str, tuple[Any, list[Record], list[Record]]] = {}
    own = ""
    for line, record in _records(source, header, rows, []):
        own = record.pop(text) or own  # A spreadsheet may have the text on its first row only.
        span = {name: value for name, key in keys.items() if (value := record.pop(key, "").strip())}
        _, spans, others = groups.setdefault(own, (line, [], []))
        spans += [span] if span.keys() & {"start", "end", "text"} else []
        others.append(record)
    # What differs between a text's rows describes its spans, and not the text.
    shared = [
        key
        for key in dict.fromkeys(header)
        if key not in (text, *keys.values())
        and all(row[key] in ("", others[0][key]) for _, _, others in groups.values() for row in others)
    ]
    for own, (line, spans, others) in groups.items():
        yield line, {key: others[0][key] for key in shared} | {"text": own, "entities": spans}


def _tag_list(value: Any) -> list[str]:
    if isinstance(value, list):
        return list(map(str, value))
    return BETWEEN_TAGS.split(value.strip()) if isinstance(value, str) and value.strip() else []


def _tag_list_column(source: Source, header: list[str], records: list[Record]) -> str | None:
    """The column with a tag for each word, as a list or joined by commas or spaces."""
    chosen = [heading(source.options.tag_column)] if source.options.tag_column else []
    named = _named(header, chosen or HEADINGS["tag"])
    for key in named if chosen else [*named, *reversed(header)]:
        lists = [_tag_list(record[key]) for record in records]
        tags = [tag for each in lists for tag in each]
        plain = key in named and ("O" in tags or all(map(is_integer, tags)))
        prefixed = sum(map(is_tag, tags)) > 0.9 * len(tags) and not is_chunks(Counter(tags))
        if any(each[1:] for each in lists) and (plain or prefixed):
            return key
    return None


def _words(value: Any, count: int) -> list[Any]:
    """A text's words, parted in the way that gives one for each tag."""
    if not isinstance(value, str):
        return value if isinstance(value, list) else []
    if _BROKEN_LIST.fullmatch(value):
        return []
    ways = (value.split(), value.split(" "), value.split(","), list(value), list("".join(value.split())))
    return next((words for words in ways if len(words) == count), ways[0])


def _word_column(source: Source, header: list[str], records: list[Record], tags: str) -> str | None:
    """Of the columns that may hold the words, the one that has as many as there are tags most often."""
    chosen = source.options.token_column
    keys = _named(header, [heading(chosen)] if chosen else [*HEADINGS["token"], *TEXT_KEYS], [tags])
    counts = [len(_tag_list(record[tags])) for record in records]
    fitting = {
        key: sum(len(_words(each[key], n)) == n for each, n in zip(records, counts, strict=True))
        for key in keys
    }
    return max(keys, key=fitting.__getitem__, default=None)


def _tagged(source: Source, record: Record, words: str, tags: str) -> Record:
    tag_list = _tag_list(record.pop(tags))
    tokens = _words(record.pop(words), len(tag_list))
    token_key = words if source.options.token_column else "tokens"
    tag_key = tags if source.options.tag_column or heading(tags) in HEADINGS["tag"] else "ner_tags"
    return record | {token_key: tokens, tag_key: tag_list}
