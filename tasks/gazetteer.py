"""gazetteer: where listed names, and the words of known names, occur."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from nerloom.corpus.parquet import load_name_lists
from nerloom.features.catalogue import FROM_NAME_LISTS
from nerloom.features.gazetteer import Gazetteer
from nerloom.features.seed_words import SeedWords
from nerloom.features.table import Part, out_of_fold
from nerloom.features.table_files import save_columns
from nerloom.features.templates import family
from nerloom.features.usual_tags import UsualTags
from nerloom.model.parts import DESCRIPTION, load_part, save_part
from nerloom.text.language import by_character
from storage.checkpoints import Checkpoint
from tasks.plan import Plan, read_json
from tasks.run import Outputs, Run, Step
from tasks.tables import LISTS, TableFiles

_FROM_TRAINING: dict[str, Callable[..., Part]] = {
    "seen": SeedWords.from_entities,
    "usual_tag": UsualTags.learn,
}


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
    numbers = {label: number for number, label in enumerate(plan.labels)}
    unlisted = {label: number for label, number in numbers.items() if label not in listed}
    labels = {"seen": unlisted, "usual_tag": numbers}
    known = {name: labels[name] for name in _FROM_TRAINING if name in plan.wanted and labels[name]}
    parts |= run.named_steps(
        [
            Step(f"gazetteer/{name}", index_training, table=plan.table("train"), kind=name, labels=own)
            for name, own in known.items()
        ]
    )
    if not parts:
        return {}
    marks = [
        Step(
            f"gazetteer/{split}",
            mark,
            table=plan.table(split),
            parts=list(parts.values()),
            families=sorted(plan.wanted & {*FROM_NAME_LISTS, *_FROM_TRAINING}),
            known=known if split == "train" else {},
            folds=plan.folds.count,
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


def index_training(folder: Path, table: TableFiles, kind: str, labels: dict[str, int]) -> None:
    gold = table.labelled()
    save_part(_FROM_TRAINING[kind](gold.table, gold.spans, labels, np.ones(len(gold.table), bool)), folder)


def mark(
    folder: Path,
    table: TableFiles,
    parts: list[Checkpoint],
    families: list[str],
    known: dict[str, dict[str, int]],
    folds: int,
) -> None:
    """`known` has the labels of each part that was learnt from this very table."""
    loaded = [load_part(part.path) for part in parts]
    tokens = table.open(*loaded)
    columns = {
        column: tokens[column] for part in loaded for column in part.columns if family(column) in families
    }
    for kind, labels in known.items():
        columns |= out_of_fold(partial(_FROM_TRAINING[kind], tokens, table.spans(), labels), tokens, folds)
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
