"""Cutting the input of bulk tagging into shards, and tagging one."""

import shutil
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import nerloom
from nerloom.corpus.batches import batches
from nerloom.corpus.formats.arrow_cells import Columns, conformed, load_tables, save_tables
from nerloom.corpus.formats.table_writers import input_tables, tagged_bytes
from nerloom.corpus.options import ReadOptions
from nerloom.corpus.parquet import load_documents, save_documents
from nerloom.corpus.reading import read_raw
from nerloom.corpus.writing import write_documents
from nerloom.model.parts import load_part, save_part
from nerloom.model.rules.book import RuleBook
from storage.checkpoints import Checkpoint, InputFile
from storage.steps import report_progress

if TYPE_CHECKING:
    from nerloom.tagger import Tagger

DOCUMENTS_SUFFIX, ROWS_SUFFIX = ".parquet", ".arrows"
COLUMNS = f"columns{ROWS_SUFFIX}"
"""A table without rows. Every shard gets its columns and types, so that they can be read as one."""


def copy_model(folder: Path, *, model: Checkpoint) -> None:
    """The job's own copy, which `promote` and `prune` cannot touch and Dask's workers can see."""
    shutil.copytree(model.path, folder, dirs_exist_ok=True)


def read_rules(
    folder: Path, *, model: Checkpoint, gazetteers: list[InputFile], patterns: list[InputFile], encoding: str
) -> list[str]:
    tagger, notes = _tagger(model.path, None), list[str]()
    lists, pattern_files = ([file.path for file in files] for files in (gazetteers, patterns))
    book = RuleBook.read(
        lists,
        pattern_files,
        tagger.language,
        tagger.labels,
        encoding=encoding,
        on_repair=lambda repair: notes.append(str(repair)),
    )
    save_part(book, folder)
    return notes


def cut_shards(
    folder: Path, *, files: list[InputFile], options: ReadOptions, characters: int, as_table: bool
) -> list[str]:
    """Shards are filled in order, so files added at the end leave all but the last as they were."""
    paths = [file.path for file in files]
    position = {str(path): index for index, path in enumerate(paths)}
    columns, notes, count = Columns(), list[str](), 0
    documents = read_raw(paths, options, say=notes.append, on_columns=columns.declare if as_table else None)
    for number, shard in enumerate(batches(documents, characters, mixed=True)):
        path = folder / f"part-{number:06}{DOCUMENTS_SUFFIX}"
        save_documents(shard, path, with_meta=not as_table)
        if as_table:
            tables = [table for _, table in input_tables(shard)]
            for table in tables:
                columns.add(table)
            save_tables(tables, path.with_suffix(ROWS_SUFFIX))
        count += len(shard)
        report_progress(position.get(shard[-1].source, 0), len(paths))
    if as_table:
        save_tables([columns.schema.empty_table()], folder / COLUMNS)
    return [*notes, f"{count:,} documents"]


def tag_shard(
    folder: Path,
    *,
    model: Checkpoint,
    rules: Checkpoint | None,
    shard: Checkpoint,
    to: str,
    rows: Checkpoint | None = None,
    columns: Checkpoint | None = None,
) -> None:
    tagger = _tagger(model.path, rules.path if rules else None)
    # A batch at a time. Shards already run side by side, and each further thread would hold on to memory.
    tagged = chain.from_iterable(map(tagger.tag_many, batches(load_documents(shard.path))))
    path = folder / shard.path.with_suffix(f".{to}").name
    if rows and columns:
        [empty] = load_tables(columns.path)
        tables = [conformed(table, empty.schema) for table in load_tables(rows.path)]
        path.write_bytes(tagged_bytes(tables, list(tagged), to))
    else:
        with path.open("w", encoding="utf-8", newline="\n") as stream:
            write_documents(tagged, stream, to)


@lru_cache(maxsize=1)
def _tagger(model: Path, rules: Path | None) -> Tagger:
    """A checkpoint's folder is named by its content, so what was loaded from it cannot go stale."""
    return nerloom.load(model).with_rules([load_part(rules)] if rules else [])
