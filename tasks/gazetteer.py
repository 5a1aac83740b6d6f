"""gazetteer: where listed names, and the words of known names, occur."""

import json
from pathlib import Path

import numpy as np

from nerloom.corpus.parquet import load_name_lists
from nerloom.features.gazetteer import Gazetteer
from nerloom.features.seed_words import SeedWords, seen_out_of_fold
from nerloom.features.table_files import save_columns
from nerloom.features.templates import family
from nerloom.parts import DESCRIPTION, load_part, save_part
from nerloom.splits import Folds
from nerloom.text.language import by_character
from storage.checkpoints import Checkpoint
from tasks.plan import Plan, read_json
from tasks.run import Outputs, Run, Step
from tasks.tables import LISTS, TableFiles


def gazetteer(run: Run, done: Outputs) -> Outputs:
    plan = Plan(run, done)
    builds = []
    if lists := done.get("ingest/lists"):
        match_case = plan.config.gazetteer.case == "match"
        builds.append(
            Step("gazetteer/names", index_names, lists=lists, language=plan.language, match_case=match_case)
        )
        if "seed" in plan.wanted:
            builds.append(Step("gazetteer/seed-words", index_words, lists=lists, language=plan.language))
    parts = run.named_steps(builds)
    # As in the paper, a label that has no list gets one from the training set.
    listed = read_json(parts["gazetteer/names"], DESCRIPTION)["labels"] if lists else []
    unlisted = {label: number for number, label in enumerate(plan.labels) if label not in listed}
    if from_training := bool("seen" in plan.wanted and unlisted):
        parts |= run.named_steps(
            [Step("gazetteer/seen-words", index_entities, table=plan.table("train"), labels=unlisted)]
        )
    if not parts:
        return {}
    marks = [
        Step(
            f"gazetteer/{split}",
            mark,
            table=plan.table(split),
            parts=list(parts.values()),
            families=sorted(plan.wanted & {"list", "listed", "seed", "seen"}),
            folds=plan.folds if split == "train" and from_training else None,
            labels=unlisted,
        )
        for split in plan.splits
    ]
    if lists:
        marks.append(
            Step("gazetteer/coverage", cover, table=plan.table("train"), names=parts["gazetteer/names"])
        )
    return parts | run.named_steps(marks)


def index_names(folder: Path, lists: Checkpoint, language: str, match_case: bool) -> None:
    names = load_name_lists(lists.path / LISTS)
    save_part(Gazetteer.build(names, match_case=match_case, by_character=by_character(language)), folder)


def index_words(folder: Path, lists: Checkpoint, language: str) -> None:
    save_part(SeedWords.from_lists(load_name_lists(lists.path / LISTS), language), folder)


def index_entities(folder: Path, table: TableFiles, labels: dict[str, int]) -> None:
    gold = table.labelled()
    save_part(SeedWords.from_entities(gold.table, gold.spans, labels), folder)


def mark(
    folder: Path,
    table: TableFiles,
    parts: list[Checkpoint],
    families: list[str],
    folds: Folds | None,
    labels: dict[str, int],
) -> None:
    loaded = [load_part(part.path) for part in parts]
    tokens = table.open(*loaded)
    columns = {
        column: tokens[column] for part in loaded for column in part.columns if family(column) in families
    }
    if folds:
        fold_of = np.repeat(folds.of(tokens.tokens), np.diff(tokens.tokens.sentence_starts))
        columns |= seen_out_of_fold(tokens, table.spans(), labels, fold_of)
    save_columns(columns, folder)


def cover(folder: Path, table: TableFiles, names: Checkpoint) -> list[str]:
    matched = load_part(names.path).names_matched(table.open())
    sizes = read_json(names, DESCRIPTION)["sizes"]
    coverage = [{"list": name, "names": sizes[name], "matched": count} for name, count in matched.items()]
    (folder / "coverage.json").write_text(json.dumps(coverage))
    return [
        "List {list}: {names:,} names loaded, {matched:,} found in the training text.".format(**each)
        for each in coverage
    ]
