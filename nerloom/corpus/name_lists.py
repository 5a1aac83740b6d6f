"""Lists of names, from text files and spreadsheets."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from nerloom.base.errors import InputError
from nerloom.corpus.files import stem_of, with_members
from nerloom.corpus.layout import find_heading, heading
from nerloom.corpus.limits import MAX_NAME_LIST_CELLS
from nerloom.corpus.options import MAX_LABELS, ReadOptions
from nerloom.corpus.sheets import EXCEL_SUFFIXES, HEADER_ROWS, Row, read_sheets
from nerloom.corpus.source import Repair, Source, quoted
from nerloom.corpus.tags import plain_label

_NAME_HEADINGS = ("name", "names", "fullname", "entityname", "entity", "term", "phrase", "text", "名称")
_LABEL_HEADINGS = ("label", "labels", "entitylabel", "entitytype", "tag", "标签")
_KIND_HEADINGS = ("type", "category", "class", "typ", "kategorie", "类型")
"""These hold labels, unless they only subdivide the file's: LOC.csv may have types such as "city"."""
_ID_HEADINGS = ("id", "entityid", "kbid", "identifier")

Case = Literal["auto", "ignore", "match"]


@dataclass(frozen=True)
class NameList:
    name: str
    """Unique among the lists that were read together."""
    label: str
    names: list[str]
    ids: list[str | None] | None = None
    """One for each name, if any has one."""
    case: Case = "auto"
    """How its names are compared with the text, where they act as rules."""


def spelt_as(label: str, labels: Sequence[str]) -> str:
    """The list per.txt is for a corpus's label PER."""
    alike = (each for each in labels if each.casefold() == label.casefold())
    return label if label in labels else next(alike, label)


def read_name_lists(
    paths: Iterable[Path], encoding: str = "utf-8", *, on_repair: Callable[[Repair], object] = lambda _: None
) -> list[NameList]:
    """A list a file, labelled by its name up to the first dot; with a label column, a list a label."""
    lists, seen = [], Counter[str]()
    for path in with_members(paths):
        stem = stem_of(path)
        file_label = plain_label(stem.partition(".")[0])
        source = Source(path, ReadOptions(encoding=encoding))
        found, ids = _names(source, file_label)
        for repair in source.repairs:
            on_repair(repair)
        if not any(found.values()):
            raise InputError(f"{path}: the list has no names. Add a name a line, or remove the file.")
        if len(found) > MAX_LABELS:
            raise InputError(f"{path}: more than {MAX_LABELS:,} labels. Check the headings of the columns.")
        for label in sorted(found):
            name = stem if label == file_label else f"{label}.{stem}"
            seen[name] += 1
            unique = name if seen[name] == 1 else f"{name}#{seen[name]}"
            lists.append(
                NameList(unique, label, found[label], ids[label] if any(ids.get(label, ())) else None)
            )
    return lists


def _names(source: Source, file_label: str) -> tuple[dict[str, list[str]], dict[str, list[str | None]]]:
    """By label, the names and their ids."""
    if source.suffix in (".json", ".jsonl", ".parquet"):
        raise InputError(f"{source.file}: a name list is text, CSV or Excel. Save it with a name a line.")
    if source.suffix not in (".csv", ".tsv", *EXCEL_SUFFIXES) and not _is_tabbed(source.head):
        return {
            file_label: [name for name in map(str.strip, source.lines()) if name and name[:2] != "# "]
        }, {}
    found, ids = defaultdict(list), defaultdict(list)
    sheets = {
        title: [row for row in rows if row[1]] for title, rows in read_sheets(source, _is_header).items()
    }
    headed = {
        title for title, sheet in sheets.items() if any(_is_header(cells) for _, cells in sheet[:HEADER_ROWS])
    }
    for title, sheet in sheets.items():
        source.enter_sheet(title if len(sheets) > 1 else None)
        if headed and title not in headed and not title.isupper():
            source.repair(1, 'a sheet without a header was skipped; if it lists names, head them with "name"')
            continue
        own_label = title if title.isupper() and not file_label.isupper() else file_label
        for label, name, id in _labelled(source, sheet, own_label):
            found[plain_label(label)].append(" ".join(name.split()))
            ids[plain_label(label)].append(id.strip() or None)
    return found, ids


def _is_tabbed(head: str) -> bool:
    lines = [line.strip() for line in head[:20_000].splitlines() if line.strip()]
    return 2 * sum("\t" in line for line in lines) > len(lines)


def _is_header(row: list[str]) -> bool:
    names = _NAME_HEADINGS + (_LABEL_HEADINGS + _KIND_HEADINGS if len(row) > 1 else ())
    return any(heading(cell) in names for cell in row)


def _labelled(source: Source, rows: list[Row], file_label: str) -> Iterator[tuple[str, str, str]]:
    header = _header_row(rows)
    headings = [] if header is None else [heading(cell) for cell in rows[header][1]]
    body = rows if header is None else [row for row in rows[header:] if row[1] != rows[header][1]]
    if header is None and 2 * sum(len(cells) > 1 for _, cells in rows) > len(rows):
        body = rows[next(at for at, (_, cells) in enumerate(rows) if len(cells) > 1) :]  # Below any title.
    if not body:
        return
    width = max(len(headings), *(len(cells) for _, cells in body))
    if width * len(body) > MAX_NAME_LIST_CELLS:
        line = max(body, key=lambda row: len(row[1]))[0]
        size = f"{width:,} columns in {len(body):,} rows make more than {MAX_NAME_LIST_CELLS:,} cells"
        raise source.error(line, f"{size}. Delete the columns that hold no names or labels.")
    columns = [[cells[at] if at < len(cells) else "" for _, cells in body] for at in range(width)]
    label = _label_column(headings, columns, file_label)
    id = find_heading(headings, _ID_HEADINGS)
    names = columns[_name_column(source, body[0][0], headings, columns, (label, id))]
    ids = [""] * len(body) if id is None else columns[id]
    labels = [file_label] * len(body) if label is None else columns[label]
    for (line, _), name, own, own_id in zip(body, names, labels, ids, strict=True):
        if name and not own:
            raise source.error(line, f"{quoted(name)} has no label. Add one, or remove the row.")
        if name:
            yield own, name, own_id


def _header_row(rows: list[Row]) -> int | None:
    """A row of headings with only titles above it. Further down, "Text" is a name like any other."""
    found = [at for at, (_, cells) in enumerate(rows[:HEADER_ROWS]) if _is_header(cells)]
    at = max(found, key=lambda at: len(rows[at][1]), default=None)
    if at is None or len(rows[at][1]) == 1:
        return at if at is not None and at <= 3 else None
    return at if at <= 3 or all(len(cells) < len(rows[at][1]) for _, cells in rows[:at]) else None


def _label_column(headings: list[str], columns: list[list[str]], file_label: str) -> int | None:
    if (found := find_heading(headings, _LABEL_HEADINGS)) is not None:
        return found
    if (found := find_heading(headings, _KIND_HEADINGS)) is not None:
        return found if not file_label.isupper() or _is_capitals(columns[found]) else None
    if headings or sum(map(_is_worded, columns)) < 2:
        return None
    # In LOC.csv, capitals beside each name may as well be countries.
    capitals = [at for at, column in enumerate(columns) if _is_capitals(column)]
    capitals = [at for at in capitals if not file_label.isupper() or file_label in columns[at]]
    return min(reversed(capitals), key=lambda at: len(set(columns[at])), default=None)


def _name_column(
    source: Source, line: int, headings: list[str], columns: list[list[str]], taken: tuple[int | None, ...]
) -> int:
    if (found := find_heading(headings, _NAME_HEADINGS)) is not None:
        return found
    others = [at for at in range(len(columns)) if at not in taken]
    worded = [at for at in others if _is_worded(columns[at])] or others
    if len(worded) != 1:
        remedy = 'Add a first row that heads the names with "name", and any labels with "label".'
        raise source.error(line, f"{len(worded)} columns could hold the names. {remedy}")
    return worded[0]


def _is_capitals(column: list[str]) -> bool:
    return any(column) and all(cell.isupper() for cell in column if cell)


def _is_worded(column: list[str]) -> bool:
    return any(character.isalpha() for cell in column for character in cell)
