"""Documents and name lists in Parquet, a row each, with all that a reader found."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from nerloom.corpus.document import Document, Entity
from nerloom.corpus.name_lists import NameList
from nerloom.text.tokens import GivenTokens

# Text is stored as bytes, since Parquet's strings cannot hold the lone surrogates that JSON can.
_SCHEMA = {"text": pl.Binary, "about": pl.String, "tokens": pl.Binary}


def save_documents(documents: Sequence[Document], path: Path) -> None:
    """Of each document's source, only the file name is kept, so the result is the same on any machine."""
    names = {source: Path(source).name for source in {document.source for document in documents}}
    rows = [_row(document, names[document.source]) for document in documents]
    pl.DataFrame(rows, _SCHEMA, orient="row").write_parquet(path, compression="lz4", statistics=False)


def load_documents(path: Path) -> list[Document]:
    return [_document(*row) for row in pl.read_parquet(path, glob=False).iter_rows()]


def save_name_lists(lists: Sequence[NameList], path: Path) -> None:
    rows = [json.dumps([each.name, each.label, each.names]) for each in lists]
    pl.DataFrame({"list": rows}, {"list": pl.String}).write_parquet(path, compression="lz4", statistics=False)


def load_name_lists(path: Path) -> list[NameList]:
    return [NameList(*json.loads(row)) for row in pl.read_parquet(path, glob=False)["list"]]


def _row(document: Document, source: str) -> tuple[bytes, str, bytes | None]:
    given, arrays = document.tokens, None
    about: list[Any] = [document.id, source, document.line, [entity[:3] for entity in document.entities]]
    if given is not None:
        about += [len(given.starts), given.lines is not None, given.columns]
        lines = () if given.lines is None else (given.lines,)
        arrays = np.concatenate(
            [given.starts, given.ends, *lines, given.sentence_starts], dtype="<i4"
        ).tobytes()
    return document.text.encode(errors="surrogatepass"), json.dumps(about), arrays


def _document(encoded: bytes, about: str, arrays: bytes | None) -> Document:
    text = encoded.decode(errors="surrogatepass")
    id, source, line, spans, *layout = json.loads(about)
    entities = [Entity(start, end, label, text[start:end]) for start, end, label in spans]
    if arrays is None:
        return Document(text, id, entities, None, source, line)
    count, has_lines, columns = layout
    numbers = np.frombuffer(arrays, "<i4")
    lines = numbers[2 * count : 3 * count] if has_lines else None
    given = GivenTokens(
        numbers[:count], numbers[count : 2 * count], numbers[(2 + has_lines) * count :], columns, lines
    )
    return Document(text, id, entities, given, source, line)
