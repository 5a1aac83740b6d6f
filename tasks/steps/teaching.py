"""Labelling raw text with the lists and patterns."""

import json
from pathlib import Path
from random import Random

import numpy as np

from nerloom.corpus.parquet import load_documents, load_name_lists
from nerloom.features.table import TokenTable
from nerloom.features.table_files import save_numbers, save_tokens
from nerloom.model.parts import load_part
from nerloom.model.rules.book import RuleBook
from nerloom.model.rules.teaching import annotated_names, as_written, densest, trustworthy, with_other_names
from nerloom.system import Labelled
from nerloom.text.segment import segment
from storage.checkpoints import Checkpoint
from tasks.steps.names import LISTS

COPIES = 3
"""The text as it is, and then with other names. Each is a shard, in a folder named by its number."""


def label_by_lists(
    folder: Path,
    shards: list[Checkpoint],
    lists: Checkpoint | None,
    rules: Checkpoint | None,
    gold: Checkpoint,
    list_columns: list[str],
    labels: tuple[str, ...],
    language: str,
    seed: int,
) -> list[str]:
    given = [each for each in load_name_lists(lists.path / LISTS) if each.label in labels] if lists else []
    annotated, sample = load_documents(gold.path), load_documents(shards[0].path)
    given = [as_written(each, sample, language) for each in given]
    trusted = trustworthy([*given, *annotated_names(annotated)], annotated, language)
    books = [RuleBook.build(trusted, [], language)] if trusted else []
    raw = (document for shard in shards for document in load_documents(shard.path))
    documents, total = densest(raw, books + ([load_part(rules.path)] if rules else []), labels, language)
    names = {
        it.label: [name for each in trusted if each.label == it.label for name in each.names]
        for it in trusted
    }
    random, sizes = Random(seed), []
    for number in range(COPIES):
        copy = [with_other_names(each, names, random) for each in documents] if number else documents
        (own := folder / str(number)).mkdir()
        save_tokens(tokens := segment(copy, language, honour_entities=True), own)
        Labelled.of(TokenTable(tokens, {}), copy, labels, 1).save(own)
        # A learner that saw the lists' own columns here would learn to copy them, and nothing else.
        save_numbers(dict.fromkeys(list_columns if number else (), np.zeros(len(tokens), np.uint64)), own)
        np.save(folder / f"{number}.npy", np.ones(len(tokens), np.bool_))
        sizes.append(len(tokens))
    (folder / "harvest.json").write_text(json.dumps({"kept": sizes[0], "tokens": total}))
    doubted = [
        f"The annotations often contradict the list {it.name}, so it labels no raw text."
        for it in given
        if it not in trusted
    ]
    return [
        *doubted,
        f"The lists labelled {sum(len(it.entities) for it in documents):,} names in {sizes[0]:,} raw tokens.",
    ]
