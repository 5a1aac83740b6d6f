"""Which column of a token file holds what, by its heading or by its values."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from nerloom.base.errors import InputError
from nerloom.corpus.limits import MAX_COLUMNS
from nerloom.corpus.source import Source, quoted
from nerloom.corpus.tags import BRACKETS, NO_LABEL, OUTSIDE_TAGS, SUFFIXED, is_integer, is_tag

Row = Sequence[str]

# Each role's headings, the likeliest first, as `heading` spells them.
_HEADINGS = {
    "token": "token tokens word words form wort char character 字 词 text",
    "tag": "nertag nertags ner netag ne biotag bio iobtag iob iob2 tag tags label labels entity entitytype "
    "entitytag entiob 标签",
    "sentence": "sentence sentenceid sentenceidx sentenceno sentencenumber sentid sent satz satznr 句子",
    "document": "document documentid docid doc dokument",
    "pos": "pos postag postags upos",
    "chunk": "chunk chunktag chunktags",
}
HEADINGS = {role: names.split() for role, names in _HEADINGS.items()}
_PHRASES = frozenset(("NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "NC", "VC", "PC"))
_NUMBER = re.compile(r"([0-9][-+.,0-9E]*)?")
_PART_OF_SPEECH = re.compile(r"NN.*|NE|NC|N|NOUN|PROPN|VERB|VB.?|VV.*|DT|DET|ART|IN|ADP|APPR|SP|n|v|nr|ns")


@dataclass(frozen=True)
class Layout:
    """Columns, counted from 0."""

    token: int
    tag: int | None
    extras: dict[str, int] = field(default_factory=dict)
    """Those of `pos` and `chunk` that are present."""
    sentence: int | None = None
    document: int | None = None
    label: int | None = None
    """Where the tags are only B, I and O, and their labels stand apart."""


def heading(cell: str) -> str:
    """A heading or key without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", cell).casefold()


def find_heading(headings: Row, names: Sequence[str]) -> int | None:
    """The column with the first of `names` that is among `headings`."""
    return next((headings.index(name) for name in names if name in headings), None)


def layout_from_header(source: Source, row: Row) -> Layout | None:
    """The layout that a row declares, if it is a header that names the tokens and the tags."""
    headings = [heading(cell) for cell in row]
    found = {role: find_heading(headings, names) for role, names in HEADINGS.items()}
    for role, chosen in (("token", source.options.token_column), ("tag", source.options.tag_column)):
        if chosen and not is_integer(chosen):
            found[role] = find_heading(headings, [heading(chosen)])
        elif chosen and found[role] is not None:
            found[role] = _numbered(source, role, chosen, len(row))
    token, tag = found["token"], found["tag"]
    if token is None or token == tag or any(map(is_tag, row)):
        return None
    if tag is None and (source.annotated or headings[token] == "text"):
        return None
    extras = {role: column for role in ("pos", "chunk") if (column := found[role]) is not None}
    return Layout(token, tag, extras, found["sentence"], found["document"])


def commonest_width(rows: list[list[str]]) -> list[list[str]]:
    """The rows that are as wide as most are."""
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda width: (widths[width], width > 1), default=0)
    return [row for row in rows if len(row) == width]


def layout_from_values(source: Source, rows: Sequence[Row]) -> Layout:
    """The layout of rows that are all equally wide."""
    if len(rows[0]) > MAX_COLUMNS:
        raise source.error(1, f"more than {MAX_COLUMNS:,} columns. Put each token on a line of its own.")
    cells = list(zip(*rows, strict=True))
    columns = [Counter(column) for column in cells]
    options = source.options
    token = _numbered(source, "token", options.token_column, len(columns)) if options.token_column else None
    others = {number: values for number, values in enumerate(columns) if number != token}
    if options.tag_column:
        tag: int | None = _numbered(source, "tag", options.tag_column, len(columns))
    else:
        tag = _tag_column(others) if len(columns) > 1 else None
    if tag is None and source.annotated:
        raise InputError(
            f"{source.file}: found no column of tags. Annotated data has a token and a tag such as B-PER "
            "or O on each line, or is an annotation tool's export. Set `format` or `tag_column` if it is."
        )
    if token is None:
        token = _token_column(source, columns, tag)
    others = {number: values for number, values in others.items() if number not in (token, tag)}
    kinds = {"pos": _is_parts_of_speech, "chunk": is_chunks}
    fitting = {name: [number for number in others if fits(others[number])] for name, fits in kinds.items()}
    extras = {name: numbers[0] for name, numbers in fitting.items() if numbers}
    layout = with_label_column(Layout(token, tag, extras), cells)
    report_unread(source, layout, {at: values for at, values in others.items() if is_tags(values)})
    return layout


def with_label_column(layout: Layout, columns: Sequence[Row]) -> Layout:
    """Pair a column of B, I and O with the one that has a label on just the rows that are not O."""
    others = [at for at in range(len(columns)) if at != layout.token]
    bare = [at for at in others if "B" in columns[at] and set(columns[at]) <= {*"BIESLUMO", ""}]
    for prefix in bare[:1]:
        named = [tag not in NO_LABEL for tag in columns[prefix]]
        for label in others:
            fits = (
                label != prefix
                and layout.tag in (prefix, label)
                and not any(map(is_tag, set(columns[label]) - NO_LABEL))
            )
            if fits and [value not in NO_LABEL for value in columns[label]] == named:
                return replace(layout, tag=prefix, label=label)
    return layout


def report_unread(source: Source, layout: Layout, tagged: dict[int, Counter[str]]) -> None:
    """Name the columns of tags that mark entities but are not read."""
    unread = [
        str(at + 1)
        for at, values in tagged.items()
        if at not in (layout.token, layout.tag, layout.label)
        and values.keys() - NO_LABEL
        and not is_chunks(values)
    ]
    if unread and layout.tag is not None and not source.options.tag_column:
        reason = (
            f"read the tags of column {layout.tag + 1} and not of {', '.join(unread)}; "
            f"`tag_column` overrides, and {layout.tag + 1},{unread[0]} reads both"
        )
        source.repair(1, reason)
        source.lacks_annotations = True


def chosen_column(source: Source, header: Row, default: int) -> int:
    """The column that `tag_column` names by its heading or number."""
    if not (chosen := source.options.tag_column):
        return default
    found = find_heading([heading(cell) for cell in header], [heading(chosen)])
    return _numbered(source, "tag", chosen, len(header)) if found is None else found


def _numbered(source: Source, role: str, chosen: str, width: int) -> int:
    if is_integer(chosen) and 1 <= int(chosen) <= width:
        return int(chosen) - 1
    raise InputError(f"{source.file}: no column is {quoted(chosen)}. Set `{role}_column` to 1 to {width}.")


def _token_column(source: Source, columns: list[Counter[str]], tag: int | None) -> int:
    free = [at for at, values in enumerate(columns) if at != tag and not (at and is_tags(values))]
    token = next((at for at in free if _is_worded(columns[at])), max(free, default=0))
    if not _is_worded(columns[token]) or _is_parts_of_speech(columns[token]):
        reason = f"column {token + 1} was read as the tokens but is unlike words; `token_column` overrides"
        source.repair(1, reason)
    return token


def _tag_column(columns: dict[int, Counter[str]]) -> int | None:
    tagged = [number for number, values in columns.items() if is_tags(values)]
    tagged = [number for number in tagged if not is_chunks(columns[number])] or tagged
    named = {
        number: sum(n for tag, n in columns[number].items() if tag not in OUTSIDE_TAGS) for number in tagged
    }
    if any(named.values()):
        # A nested layer is sparse; of full layers, the last is by custom the one that counts.
        return max(number for number in tagged if 2 * named[number] > max(named.values()))
    for number, values in reversed(columns.items()):
        respelled = [value for value in values if SUFFIXED.fullmatch(value) or BRACKETS.fullmatch(value)]
        if number and respelled and _share(values, [*respelled, "O", "-"]) > 0.9:
            return number
    outside = {number: _share(values, ["O", "o"]) for number, values in reversed(columns.items())}
    if max(outside.values()) >= 0.2:
        return max(outside, key=outside.__getitem__)
    last = max(columns)
    return last if all(map(is_integer, columns[last])) else None


def _share(values: Counter[str], wanted: Sequence[str]) -> float:
    return sum(values[value] for value in wanted) / values.total()


def is_tags(values: Counter[str]) -> bool:
    """Whether a column is mostly tags with prefixes, which leaves room for the mistakes to be reported."""
    return _share(values, [value for value in values if is_tag(value) and value != "_"]) > 0.6


def is_chunks(values: Counter[str]) -> bool:
    phrases = [value for value in values if is_tag(value) and value[2:] in _PHRASES]
    return _share(values, phrases) > 0.8 * (1 - _share(values, ["O"])) > 0


def _is_parts_of_speech(values: Counter[str]) -> bool:
    return _share(values, [value for value in values if _PART_OF_SPEECH.fullmatch(value)]) > 0.2


def _is_worded(values: Counter[str]) -> bool:
    """Not running numbers, a sparse column of ids, or another layer of tags."""
    return _share(values, [value for value in values if _NUMBER.fullmatch(value) or is_tag(value)]) < 0.8
