"""How to read a corpus, and the limits on what is read. Imports nothing heavy."""

from dataclasses import dataclass
from pathlib import Path

from nerloom.base.errors import InputError, did_you_mean
from nerloom.corpus.format_names import READ_FORMATS

WRITE_FORMATS = ("jsonl", "conll", "doccano", "doccano-graphemes", "label-studio", "prodigy", "spacy", "html")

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
    predicted: bool = False
    """Read a model's output: Label Studio's predictions count, and every copy of a text is kept."""

    def __post_init__(self) -> None:
        if self.format is not None and self.format not in READ_FORMATS:
            raise InputError(f'"{self.format}" is not a format. {did_you_mean(self.format, READ_FORMATS)}')


def output_format(chosen: str | None, path: Path | None = None, default: str = "jsonl") -> str:
    """The chosen format, or else the one that the file's name has: a.conll.gz, or next.prodigy.jsonl."""
    if chosen is not None and chosen not in WRITE_FORMATS:
        raise InputError(
            f'"{chosen}" is not a format that nerloom writes. {did_you_mean(chosen, WRITE_FORMATS)}'
        )
    suffixes = [suffix[1:].lower() for suffix in path.suffixes] if path else []
    # Several formats are JSON Lines, so that ending names none of them.
    named = [suffix for suffix in suffixes if suffix in WRITE_FORMATS and suffix != "jsonl"]
    return chosen or (named[-1] if named else default)
