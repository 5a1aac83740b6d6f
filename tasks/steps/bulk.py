"""Cutting the input of bulk tagging into shards, and tagging one."""

import shutil
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

import nerloom
from nerloom.corpus.batches import batches
from nerloom.corpus.options import ReadOptions
from nerloom.corpus.parquet import load_documents, save_documents
from nerloom.corpus.reading import read_raw
from nerloom.corpus.writing import write_documents
from storage.checkpoints import Checkpoint, InputFile
from storage.steps import report_progress

if TYPE_CHECKING:
    from nerloom.tagger import Tagger

_ENTITY = {
    "start": pl.Int64,
    "end": pl.Int64,
    "label": pl.String,
    "text": pl.String,
    "confidence": pl.Float64,
}
_SCHEMA = pl.Schema({"id": pl.String(), "text": pl.String(), "entities": pl.List(pl.Struct(_ENTITY))})


def copy_model(folder: Path, *, model: Checkpoint) -> None:
    """The job's own copy, which `promote` and `prune` cannot touch and Dask's workers can see."""
    shutil.copytree(model.path, folder, dirs_exist_ok=True)


def cut_shards(folder: Path, *, files: list[InputFile], options: ReadOptions, characters: int) -> list[str]:
    """Shards are filled in order, so files added at the end leave all but the last as they were."""
    paths = [file.path for file in files]
    position = {str(path): index for index, path in enumerate(paths)}
    documents = 0
    for number, shard in enumerate(batches(read_raw(paths, options), characters, mixed=True)):
        save_documents(shard, folder / f"part-{number:06}.parquet", with_meta=True)
        documents += len(shard)
        report_progress(position.get(shard[-1].source, 0), len(paths))
    return [f"{documents:,} documents"]


def tag_shard(folder: Path, *, model: Checkpoint, shard: Checkpoint, to: str) -> None:
    # A batch at a time. Shards already run side by side, and each further thread would hold on to memory.
    tagged = chain.from_iterable(map(_tagger(model.path).tag_many, batches(load_documents(shard.path))))
    path = folder / shard.path.with_suffix(f".{to}").name
    if to == "parquet":
        rows = [(each.id, each.text, [entity._asdict() for entity in each.entities]) for each in tagged]
        pl.DataFrame(rows, schema=_SCHEMA, orient="row").write_parquet(path)
    else:
        with path.open("w", encoding="utf-8", newline="\n") as stream:
            write_documents(tagged, stream, to)


@lru_cache(maxsize=1)
def _tagger(folder: Path) -> Tagger:
    """A checkpoint's folder is named by its content, so what was loaded from it cannot go stale."""
    return nerloom.load(folder)
