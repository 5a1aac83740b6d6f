"""One record of a JSON file or table. Each field is taken once, and those that are left are the user's."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from nerloom.corpus.countings import CODE_POINTS, Counting
from nerloom.corpus.document import Document, Line, TableRow
from nerloom.corpus.layout import heading
from nerloom.corpus.source import Source, whole
from nerloom.corpus.spans import Span


@lru_cache(4096)
def spellings(keys: tuple[Any, ...]) -> dict[str, str]:
    """Each key as it is written, by how `heading` spells it. Of "_id" and "id", the plain one is meant."""
    return {heading(str(key)): key for key in sorted(keys, key=lambda key: heading(str(key)) == key)}


class Record:
    """Keys are asked for as `heading` spells them. The attributes are filled in as the fields are read."""

    text: str | None = None
    text_key = ""
    id: str | None = None
    """Where `id_column` names its key."""
    cells: dict[str, Any] | None = None
    """All the fields, where they are to be written as a table's row."""
    sentences: list[list[Any]] | None = None
    """The tokens of each sentence."""
    tags: list[list[Any]] | None = None
    tag_key = ""
    items: list[Any] | None = None
    """The annotations as the file has them."""
    spans: Sequence[Span] = ()
    counting: Counting = CODE_POINTS
    """How the tool that wrote it counts offsets."""
    counting_is_stated = False
    last_token_included = False
    not_gold = ""
    """The reason, if it is not."""
    is_finished = False
    """The tool says that it was annotated, so that a lack of spans is an answer."""
    is_part = False
    """It is one of several records that annotate its text between them."""
    covers: frozenset[str] | None = None
    suggested = ""
    """The spans that a model gave it before it was annotated."""

    def __init__(self, line: Line, fields: dict[str, Any]) -> None:
        self.line = line
        self.fields = fields
        self.written_keys = tuple(fields)
        self.keys = spellings(self.written_keys)

    def get(self, key: str) -> Any:
        return self.fields.get(self.keys.get(key))  # type: ignore[arg-type]

    def take(self, keys: Iterable[str], kind: type | tuple[type, ...] = object) -> Any:
        """Remove and return the first of these fields that holds this kind of value."""
        for key in keys:
            if key in self.keys and isinstance(self.fields.get(self.keys[key]), kind):
                return self.fields.pop(self.keys[key], None)
        return None

    def discard(self, *keys: str) -> None:
        for key in keys:
            self.take([key])

    def add(self, fields: dict[str, Any]) -> None:
        self.fields |= fields
        self.keys = spellings(tuple(self.fields))

    def take_id(self) -> str | None:
        id = self.take(("id",), (str, int)) if self.id is None else self.id or None
        return None if id is None else whole(str(id))

    def meta(self) -> dict[str, Any]:
        """The fields that nothing took, with those under "meta", where we and Prodigy write them."""
        if not self.fields:
            return {}
        inner = self.take(("meta",), dict)
        return self.fields | inner if inner else self.fields

    def document(self, source: Source, text: str) -> Document:
        document = source.document(text, self.line, self.take_id())
        document.meta = self.meta()
        if self.cells is not None and self.text_key:
            document.row = TableRow(self.cells, self.text_key)
        return document
