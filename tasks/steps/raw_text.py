"""Cutting raw text into shards, without what it shares with dev or test data."""

import json
from pathlib import Path

from nerloom.corpus.document import Document
from nerloom.corpus.parquet import load_documents, save_documents
from nerloom.corpus.raw_text import screen, shards
from nerloom.corpus.reading import ReadOptions, read_raw
from storage.checkpoints import Checkpoint, InputFile


def shard_raw(
    folder: Path, files: list[InputFile], options: ReadOptions, held_out: list[Checkpoint], language: str
) -> list[str]:
    notes: list[str] = []
    documents = read_raw([file.path for file in files], options, say=notes.append)
    scored = [document for split in held_out for document in load_documents(split.path)]
    sizes: dict[str, int] = {}
    dropped = 0
    for number, shard in enumerate(shards(screen(documents, scored, language))):
        kept = [text for text in shard if not text.leaks]
        dropped += len(shard) - len(kept)
        if kept:
            name = f"{number:05}.parquet"
            save_documents([Document(text.text) for text in kept], folder / name)
            sizes[name] = sum(text.tokens for text in kept)
    (folder / "shards.json").write_text(json.dumps(sizes))
    return [
        *notes,
        f"Raw text: {sum(sizes.values()):,} tokens, "
        f"without {dropped:,} documents that repeat dev or test text.",
    ]
