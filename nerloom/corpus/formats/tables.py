"""CSV and Excel: a token a row, or a text a row."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise

from nerloom.corpus.document import Document
from nerloom.corpus.files import STANDARD_INPUT
from nerloom.corpus.formats import raw_rows
from nerloom.corpus.formats.columns import DOCUMENT_MARK
from nerloom.corpus.formats.record_spans import TEXT_KEYS
from nerloom.corpus.formats.records import record_documents
from nerloom.corpus.formats.text_rows import SAMPLE_ROWS, has_offsets, text_records
from nerloom.corpus.layout import (
    HEADINGS,
    Layout,
    commonest_width,
    heading,
    is_tags,
    layout_from_header,
    layout_from_values,
    report_unread,
    with_label_column,
)
from nerloom.corpus.sheets import (
    FENCE,
    FORMULA,
    FORMULA_GUARD,
    HEADER_ROWS,
    Cells,
    Row,
    cell,
    header_separator,
    peek,
    read_sheets,
)
from nerloom.corpus.source import Source
from nerloom.corpus.tags import is_integer, is_joined, is_tag, whole_tag
from nerloom.corpus.token_rows import TokenRows, token_documents

_LAYOUT_ROWS = 2_000
_GUARDED = re.compile(f"{FORMULA_GUARD}(?={FORMULA.replace('|^', '|').removeprefix('^')})")
_TAG_CELL = re.compile(r'[\t,;|] ?"?(O|[BI]-[^\s,;|"]+)"?([\t,;|]|\r?$)|^"?O"?[\t,;|]', re.MULTILINE)


def looks_like_table(source: Source) -> bool:
    """Whether a file that is not named as a table has a header, and tags to show that it is no prose."""
    if source.options.text_column:
        is_meant = source.suffix == ".tsv" or source.path == STANDARD_INPUT
        return is_meant or bool(header_separator(source.head, lambda row: _is_header(source, row)))
    if source.suffix == ".tsv":
        misnamed = "\t" not in source.head and _TAG_CELL.search(source.head) is not None
        return misnamed or header_separator(source.head, lambda row: _is_header(source, row)) is not None
    has_header = header_separator(source.head, lambda row: layout_from_header(source, row))
    return has_header is not None and _TAG_CELL.search(source.head) is not None


def read(source: Source) -> Iterator[Document]:
    found = read_sheets(source, lambda row: _is_header(source, row))
    sheets = {name: peek(rows, HEADER_ROWS) for name, rows in found.items()}
    headers = {name: _header_row(source, top) for name, (top, _) in sheets.items()}
    for name, (top, rows) in sheets.items():
        source.enter_sheet(name if len(sheets) > 1 else None)
        if (at := headers[name]) is not None:
            yield from _read_below(source, top[at], islice(rows, at + 1, None))
        elif any(row is not None for row in headers.values()):
            source.repair(1, "a sheet without a header was skipped")
            source.tell("a sheet without a column of text is skipped.")
        elif source.options.text_column:
            widest = max((cells for _, cells in top), key=len, default=Cells())
            raise raw_rows.no_column(source, widest, source.options.text_column)
        else:
            yield from _read_without_header(source, rows)


def _is_header(source: Source, row: list[str]) -> bool:
    if wanted := source.options.text_column:
        return raw_rows.find_column(row, wanted) is not None
    if layout_from_header(source, row):
        return True
    keys = [heading(source.options.token_column)] if source.options.token_column else TEXT_KEYS
    # "E-Mail" and "s_name" are headings, though they could be tags.
    tags = (cell for cell in row if is_tag(cell) and (cell[0] in "BI" or cell[1:] == cell[1:].upper()))
    return any(heading(cell) in keys for cell in row) and not any(tags)


def _header_row(source: Source, top: list[Row]) -> int | None:
    """The widest of the first rows that name columns: a title may look like a heading too."""
    found = [at for at, (_, cells) in enumerate(top) if _is_header(source, cells)]
    # Without a header, the rows differ only in how many of their last cells are empty.
    is_numbered = is_integer(source.options.text_column or "")
    return max(found, key=lambda at: len(top[at][1].values if is_numbered else top[at][1]), default=None)


def _read_below(source: Source, top: Row, body: Iterator[Row]) -> Iterator[Document]:
    _, header = top
    first, body = peek(body, SAMPLE_ROWS)
    if not source.annotated and _is_raw_texts(source, header, [cells for _, cells in first if cells]):
        return raw_rows.sheet_documents(source, top, body)
    first, body = peek(_single_blanks(row for row in body if row[1] not in (header, FENCE)), _LAYOUT_ROWS)
    sample = [cells for _, cells in first if cells]
    layout = layout_from_header(source, header)
    if layout and not _holds_texts(layout, header, sample[:SAMPLE_ROWS]):
        columns = [[cell(cells, at) for cells in sample] for at in range(len(header))]
        layout = with_label_column(layout, columns)
        tagged = [at for at, column in enumerate(columns) if column and is_tags(Counter(column))]
        report_unread(source, layout, {at: Counter(columns[at]) for at in tagged})
        return token_documents(source, _token_rows(source, body, layout))
    if layout is None and source.annotated and 5 * sum("O" in cells for cells in sample) > len(sample):
        return _read_without_header(source, body, had_header=True)
    documents = record_documents(source, text_records(source, header, body))
    return map(_unguarded, documents) if source.annotated and "entities" in header else documents


def _is_raw_texts(source: Source, header: list[str], rows: Sequence[list[str]]) -> bool:
    """Whether rows have a text each, and neither a token, a list of tokens, nor Label Studio's annotation."""
    if source.options.text_column:
        return True
    headings = [heading(name) for name in header]
    wanted = [heading(source.options.token_column)] if source.options.token_column else TEXT_KEYS
    texts = [at for at, name in enumerate(headings) if name in wanted]
    if not texts or {"annotationid", "annotator"} <= {*headings}:
        return False
    for at in {*texts, *(at for at, name in enumerate(headings) if name in HEADINGS["token"])}:
        if rows and all(cell(row, at).startswith(("['", '["', "[]")) for row in rows):
            return False
    if (layout := layout_from_header(source, header)) is None or _holds_texts(layout, header, rows):
        return True
    tags = [cell(row, layout.tag) for row in rows]
    return headings[layout.token] == "text" and not any(map(is_tag, tags)) and not source.options.labels


def _unguarded(document: Document) -> Document:
    """Without the mark that we write before a text that a spreadsheet would take for a formula."""
    if _GUARDED.match(document.text) and all(entity.start for entity in document.entities):
        document.text = document.text[1:]
        document.entities = [e._replace(start=e.start - 1, end=e.end - 1) for e in document.entities]
    return document


def _single_blanks(rows: Iterable[Row]) -> Iterator[Row]:
    """The rows, with one blank row for each run of them."""
    filled = True
    for row in rows:
        if row[1] or filled:
            yield row
        filled = bool(row[1])


def _holds_texts(layout: Layout, header: list[str], rows: Sequence[list[str]]) -> bool:
    """Whether rows have a whole text or list, with spans or a class, where a token and its tag would be."""
    tags = [cell(row, layout.tag) for row in rows]
    if sum(map(is_joined, tags)) > len(rows) / 5:
        return True
    several = [
        " " in cell(row, layout.token) or tag[:1] in ("[", "{") for row, tag in zip(rows, tags, strict=True)
    ]
    return (2 * sum(several) > len(rows) or has_offsets(header)) and not any(map(is_tag, tags))


def _read_without_header(
    source: Source, body: Iterator[Row], *, had_header: bool = False
) -> Iterator[Document]:
    first_rows, body = peek(body, _LAYOUT_ROWS)
    if not source.annotated and len((commonest_width([c for _, c in first_rows if c]) or [[]])[0]) == 1:
        return (source.document(", ".join(cells), line) for line, cells in body)
    sheet = list(_single_blanks(body))
    rows = commonest_width([cells for _, cells in sheet if cells])
    if not rows:
        return iter(())
    is_told = source.annotated or source.options.token_column or source.options.labels
    if not is_told and not any(each in ("O", "o") or each[:2] in ("B-", "I-") for each in chain(*rows)):
        raise raw_rows.no_column(source, rows[0], None)
    layout = layout_from_values(source, rows)
    if layout.tag is None and not source.options.token_column:
        raise source.error(
            1, 'no column is headed "text" or "token". Name the one to read with `token_column`.'
        )
    tags = [cell(cells, layout.tag) for _, cells in sheet]
    is_prefixed = any(tag.startswith(("B-", "I-")) for tag in tags)
    first = next(at for at, tag in enumerate(tags) if is_tag(tag)) if is_prefixed else 0
    if any(cells for _, cells in sheet[:first]):
        source.repair(sheet[first][0], "the rows above the first tag were taken for a header")
        had_header = True
    if had_header and not source.options.token_column:
        reason = f"column {layout.token + 1} was guessed to hold the tokens; `token_column` overrides"
        source.repair(sheet[first][0], reason)
    return token_documents(source, _token_rows(source, sheet[first:], _with_sentences(layout, rows)))


def _with_sentences(layout: Layout, rows: list[list[str]]) -> Layout:
    """A column before the token that mostly repeats itself, or is empty, numbers the sentences."""
    for column in reversed(range(layout.token)):
        steady = sum(row[column] in ("", before[column]) for before, row in pairwise(rows))
        numbered = any(is_integer(row[column][-1:]) for row in rows)
        if numbered and 2 * steady >= len(rows):
            return replace(layout, sentence=column)
    return layout


def _token_rows(source: Source, sheet: Iterable[Row], layout: Layout) -> TokenRows:
    """A sentence or document ends where its column has a new value; without one, at an empty row."""
    rows = TokenRows()
    sentence = document = ""
    for line, cells in sheet:
        if (value := cell(cells, layout.document)) not in ("", document):
            rows.break_document(document := value)
        if (value := cell(cells, layout.sentence)) not in ("", sentence):
            sentence = value
            rows.break_sentence()
        form, tag = cell(cells, layout.token), cell(cells, layout.tag)
        if layout.label is not None:
            tag = whole_tag(tag, cell(cells, layout.label))
        if form == DOCUMENT_MARK:
            rows.break_document()
        elif "\n" in form or "\r" in form:
            raise source.error(line, 'a token runs over several lines. Write a quotation mark as """".')
        elif form or tag:
            extras = {name: str(cell(cells, at)) for name, at in layout.extras.items()}
            rows.add(str(form), str(tag), line, **extras)
        elif not sentence:
            rows.break_sentence()
    return rows
