"""How to read a corpus, and the limits on what is read. Imports nothing heavy."""

from dataclasses import dataclass

from nerloom.base.errors import InputError, did_you_mean
from nerloom.corpus.format_names import READ_FORMATS

WRITE_FORMATS = ("jsonl", "conll", "doccano", "label-studio", "html")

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
