"""Indexing names, and marking where they occur."""

import json
from pathlib import Path

from nerloom.corpus.parquet import load_name_lists
from nerloom.corpus.splits import Folds
from nerloom.features.catalogue import learn_part, training_columns
from nerloom.features.gazetteer import Gazetteer
from nerloom.features.seed_words import SeedWords
from nerloom.features.table_files import save_numbers
from nerloom.features.templates import family
from nerloom.model.parts import DESCRIPTION, load_part, save_part
from nerloom.text.language import by_character
from storage.checkpoints import Checkpoint
from tasks.steps.names import LISTS
from tasks.steps.tables import TableFiles


def index_names(folder: Path, lists: Checkpoint, language: str, match_case: bool) -> None:
    names = load_name_lists(lists.path / LISTS)
    save_part(Gazetteer.build(names, match_case=match_case, by_character=by_character(language)), folder)


def index_words(folder: Path, lists: Checkpoint, language: str) -> None:
    save_part(SeedWords.from_lists(load_name_lists(lists.path / LISTS), language), folder)


def index_training(folder: Path, table: TableFiles, kind: str, labels: dict[str, int]) -> None:
    gold = table.labelled()
    save_part(learn_part(kind, gold.table, gold.spans, labels), folder)


def mark(
    folder: Path,
    table: TableFiles,
    parts: list[Checkpoint],
    families: list[str],
    known: dict[str, dict[str, int]],
    folds: Folds,
) -> None:
    """`known` has the labels of each part that was learnt from this very table."""
    loaded = [load_part(part.path) for part in parts]
    tokens = table.open(*loaded)
    columns = {
        column: tokens[column] for part in loaded for column in part.columns if family(column) in families
    }
    for kind, labels in known.items():
        columns |= training_columns(kind, tokens, table.labelled().spans, labels, folds)
    save_numbers(columns, folder)


def cover(folder: Path, table: TableFiles, names: Checkpoint) -> list[str]:
    matched = load_part(names.path).names_matched(table.open())
    sizes = names.json(DESCRIPTION)["sizes"]
    coverage = [{"list": name, "names": sizes[name], "matched": count} for name, count in matched.items()]
    (folder / "coverage.json").write_text(json.dumps(coverage))
    return [
        "List {list}: {names:,} names loaded, {matched:,} found in the training text.".format(**each)
        for each in coverage
    ]
