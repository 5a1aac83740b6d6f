"""Lists of names, from text files and spreadsheets."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from nerloom.corpus.files import stem_of
from nerloom.corpus.layout import find_heading, heading
from nerloom.corpus.options import ReadOptions
from nerloom.corpus.sheets import EXCEL_SUFFIXES, HEADER_ROWS, Sheet, read_sheets
from nerloom.corpus.source import Source, quoted
from nerloom.errors import InputError

_NAME_HEADINGS = ("name", "names", "entity", "term", "phrase", "pattern", "text", "名称")
_LABEL_HEADINGS = ("label", "type", "entitytype", "tag", "category", "class", "typ", "标签", "类型")


@dataclass(frozen=True)
class NameList:
    name: str
    """Unique among the lists that were read together."""
    label: str
    names: list[str]


def read_name_lists(paths: Iterable[Path], encoding: str = "utf-8") -> list[NameList]:
    """A list for each file, labelled by its name up to the first dot, or for each label in its label column."""
    lists, seen = [], Counter[str]()
    for path in paths:
        stem = stem_of(path)
        file_label = stem.partition(".")[0]
        found = _names(Source(path, ReadOptions(encoding=encoding)), file_label)
        if not any(found.values()):
            raise InputError(f"{path}: the list has no names. Add a name a line, or remove the file.")
        for label, names in found.items():
            name = stem if label == file_label else f"{label}.{stem}"
            seen[name] += 1
            lists.append(NameList(name if seen[name] == 1 else f"{name}#{seen[name]}", label, names))
    return lists


def _names(source: Source, file_label: str) -> dict[str, list[str]]:
    if source.suffix not in (".csv", ".tsv", *EXCEL_SUFFIXES) and "\t" not in source.head.strip():
        return {file_label: list(filter(None, map(str.strip, source.lines())))}
    found: dict[str, list[str]] = {}
    for sheet in read_sheets(source, _name_column_of):
        for label, name in _labelled(source, sheet, file_label):
            found.setdefault(label, []).append(name)
    return found


def _name_column_of(row: list[str]) -> bool:
    return find_heading([heading(cell) for cell in row], _NAME_HEADINGS) is not None


def _labelled(source: Source, sheet: Sheet, file_label: str) -> Iterator[tuple[str, str]]:
    rows = [(line, cells) for line, cells in sheet if cells]
    header = next((at for at, (_, cells) in enumerate(rows[:HEADER_ROWS]) if _name_column_of(cells)), None)
    name, label = 0, None
    if header is not None:
        headings = [heading(cell) for cell in rows[header][1]]
        name, label = find_heading(headings, _NAME_HEADINGS) or 0, find_heading(headings, _LABEL_HEADINGS)
        rows = rows[header + 1 :]
    for line, cells in rows:
        if label is not None and not "".join(cells[label : label + 1]):
            raise source.error(line, f"{quoted(cells[name])} has no label. Add one, or remove the row.")
        yield file_label if label is None else cells[label], cells[name]
