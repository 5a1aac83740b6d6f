"""Token tables as Parquet: a row a token, with its document, sentence, offsets and columns."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from nerloom.base.arrays import Keys, Offsets, code_points, group_of, offsets_of
from nerloom.features.catalogue import family_of
from nerloom.features.codings import keys_of, numbers_of
from nerloom.features.table import Columns, Stored, TokenTable
from nerloom.text.tokens import Tokens

TEXTS, TOKENS, COLUMNS = "texts.parquet", "tokens.parquet", "columns.parquet"


def save_tokens(tokens: Tokens, folder: Path) -> None:
    bounds = tokens.text_starts.tolist()
    # As bytes, since Parquet's strings cannot hold the lone surrogates that JSON can.
    texts = [tokens.text[a : b - 1].encode(errors="surrogatepass") for a, b in pairwise(bounds)]
    pl.DataFrame({"text": texts}, {"text": pl.Binary}).write_parquet(folder / TEXTS, compression="lz4")
    sentence = group_of(tokens.sentence_starts)
    document = group_of(tokens.document_starts)[sentence]
    origin = tokens.text_starts[document]
    frame = {
        "document": document,
        "sentence": sentence,
        "start": tokens.starts - origin,
        "end": tokens.ends - origin,
    }
    pl.DataFrame(frame).cast(pl.Int32).write_parquet(folder / TOKENS, compression="lz4")


def load_tokens(folder: Path) -> Tokens:
    texts = [
        text.decode(errors="surrogatepass") for text in pl.read_parquet(folder / TEXTS, glob=False)["text"]
    ]
    text, text_starts = "\n".join([*texts, ""]), offsets_of([len(text) + 1 for text in texts])
    frame = pl.read_parquet(folder / TOKENS, glob=False)
    document, sentence = frame["document"].to_numpy(), frame["sentence"].to_numpy()
    sentence_starts = offsets_of(np.bincount(sentence))
    document_starts = offsets_of(np.bincount(document[sentence_starts[:-1]], minlength=len(texts)))
    starts, ends = (frame[edge].to_numpy() + text_starts[document] for edge in ("start", "end"))
    return Tokens(text, code_points(text), text_starts, starts, ends, sentence_starts, document_starts)


def load_sentence_starts(folder: Path) -> Offsets:
    sentence = pl.read_parquet(folder / TOKENS, columns=["sentence"], glob=False).to_series()
    return offsets_of(np.bincount(sentence.to_numpy()))


def save_columns(table: TokenTable, columns: Iterable[str], folder: Path) -> None:
    """As readable values, from which the keys follow again."""
    _write({column: _values(table, column) for column in columns}, folder)


def save_numbers(columns: Mapping[str, Keys], folder: Path) -> None:
    """Columns of numbers or flags, which need no table to be read."""
    _write({column: numbers_of(keys, family_of(column).coding) for column, keys in columns.items()}, folder)


def _values(table: TokenTable, column: str) -> pl.Series:
    family = family_of(column)
    return family.strings(table) if family.strings else numbers_of(table[column], family.coding)


def _write(columns: dict[str, pl.Series], folder: Path) -> None:
    if columns:
        pl.DataFrame(columns).write_parquet(folder / COLUMNS, compression="lz4", statistics=False)


class StoredColumns(Stored):
    """The columns that `save_columns` wrote, each read when it is first asked for."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / COLUMNS
        self.columns = (
            pl.scan_parquet(self._path, glob=False).collect_schema().names() if self._path.exists() else []
        )

    def compute(self, table: TokenTable, column: str) -> Columns:
        stored = pl.read_parquet(self._path, columns=[self.columns.index(column)], glob=False)
        return {column: keys_of(stored.to_series(), family_of(column).coding)}
