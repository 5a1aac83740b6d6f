"""How to read a corpus, and the limits on what is read. Imports nothing heavy."""

from dataclasses import dataclass, replace
from pathlib import Path

from nerloom.base.errors import InputError, did_you_mean
from nerloom.corpus.format_names import READ_FORMATS

WRITE_FORMATS = (
    *("jsonl", "csv", "parquet", "conll"),
    *("doccano", "doccano-graphemes", "label-studio", "prodigy", "spacy", "html", "redacted"),
)
DOCUMENT_UNITS = ("line", "paragraph", "file")
EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

MAX_RECORD_CHARACTERS = 20_000_000
MAX_JSON_DEPTH = 100
MAX_LABELS = 1_000


@dataclass(frozen=True)
class ReadOptions:
    """Whatever is left unset is recognised from the content."""

    format: str | None = None
    encoding: str = "utf-8"
    labels: tuple[str, ...] = ()
    """The tags that integer tags stand for, from 0."""
    token_column: str | None = None
    """A column's number from 1, its heading, or a JSON key."""
    tag_column: str | None = None
    """Likewise. Several, as in "3,4", are layers whose entities may overlap."""
    predicted: bool = False
    """Read a model's output: Label Studio's predictions count, and every copy of a text is kept."""
    documents: str | None = None
    """What a document is in plain text, Markdown and HTML: one of DOCUMENT_UNITS."""
    text_column: str | None = None
    """Like `token_column`, and says besides that each row or record is a text, whatever else it holds."""
    id_column: str | None = None
    readmes: bool = False
    """Whether READMEs and licences in an archive are texts like any other."""

    def __post_init__(self) -> None:
        if self.format is not None and self.format not in READ_FORMATS:
            raise InputError(f'"{self.format}" is not a format. {did_you_mean(self.format, READ_FORMATS)}')
        if self.documents not in (None, *DOCUMENT_UNITS):
            choices = did_you_mean(str(self.documents), DOCUMENT_UNITS)
            raise InputError(f'"{self.documents}" is not what a document can be. {choices}')
        if self.text_column:
            object.__setattr__(self, "token_column", self.text_column)

    @property
    def layers(self) -> list[ReadOptions]:
        """These options once for each column of tags."""
        columns = dict.fromkeys(filter(None, map(str.strip, (self.tag_column or "").split(","))))
        return [replace(self, tag_column=column) for column in columns or [None]]


def output_format(chosen: str | None, path: Path | None = None, default: str = "jsonl") -> str:
    """The chosen format, or else the one that the file's name has: a.conll.gz, or next.prodigy.jsonl."""
    if chosen is not None and chosen not in WRITE_FORMATS:
        raise InputError(
            f'"{chosen}" is not a format that nerloom writes. {did_you_mean(chosen, WRITE_FORMATS)}'
        )
    suffixes = [suffix[1:].lower() for suffix in path.suffixes] if path else []
    if chosen in (None, "redacted") and path and path.suffix.lower() in (*EXCEL_SUFFIXES, ".tsv"):
        raise InputError(f"{path}: nerloom writes tables as .csv or .parquet. Give the file such a name.")
    if chosen == "redacted" or (chosen is None and "redacted" in suffixes):
        return ".".join(
            ["redacted", *[each for each in suffixes if each in ("jsonl", "csv", "parquet")][-1:]]
        )
    # Several formats are JSON Lines, so that ending names none of them.
    named = [suffix for suffix in suffixes if suffix in WRITE_FORMATS and suffix != "jsonl"]
    return chosen or (named[-1] if named else default)
