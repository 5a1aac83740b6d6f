"""evaluate: score every system as it would be deployed, and package the best on dev as a model."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from nerloom.corpus.parquet import load_documents
from nerloom.corpus.passages import joined_entities
from nerloom.corpus.splits import sentence_keys
from nerloom.evaluation.scores import score
from nerloom.evaluation.selection import FEWEST_DEV_ENTITIES, select_system
from nerloom.model.card import model_card
from nerloom.model.folder import TRAINING_TEXT, write_model
from nerloom.model.model import Deployment, Model
from nerloom.model.parts import describe_part, load_part
from nerloom.system import SystemSpec
from nerloom.text.segment import segment
from storage.checkpoints import Checkpoint
from tasks.plan import Plan, read_json
from tasks.report import PREDICTED, report_step
from tasks.run import Outputs, Run, Step
from tasks.tables import DOCUMENTS, TableFiles

_SCORES = "scores.json"


def evaluate(run: Run, done: Outputs) -> Outputs:
    plan = Plan(run, done)
    force = plan.config.gazetteer.mode == "force" and "gazetteer/names" in done
    forced = {"gazetteer/names": done["gazetteer/names"]} if force else {}
    lone = {name: plan.lone_system(name) for name in plan.rivals}
    parts = {
        name: forced | (plan.parts_of(other) if other else {}) | plan.parts_of(name)
        for name, other in lone.items()
    }
    scorings = [
        Step(
            f"evaluate/{name}/{split}",
            score_system,
            table=plan.table(split),
            documents=done[f"ingest/{split}"].part(DOCUMENTS),
            parts=list(parts[name].values()),
            deployment=Deployment(plan.language, force, lone[name]),
        )
        for name in plan.rivals
        for split in plan.splits[1:]
    ]
    made = run.named_steps(scorings)
    summary = _summary(plan, {name: read_json(checkpoint, _SCORES) for name, checkpoint in made.items()})
    selected = summary["selected"]
    model = Step(
        "evaluate/model",
        package,
        parts=[(name.replace("/", "-"), part) for name, part in parts[selected].items()],
        training=done["ingest/train"].part(DOCUMENTS),
        deployment=Deployment(plan.language, force, lone[selected]),
        dev=made[f"evaluate/{selected}/dev"].part(_SCORES),
    )
    made |= run.named_steps([model, Step("evaluate/summary", summarise, summary=json.dumps(summary))])
    return made | run.named_steps([report_step(plan, made)])


def _summary(plan: Plan, scores: dict[str, Any]) -> dict[str, Any]:
    systems = [
        {"name": name, "dev": scores[f"evaluate/{name}/dev"], "test": scores.get(f"evaluate/{name}/test")}
        for name in plan.rivals
    ]
    dev_entities = systems[0]["dev"]["gold"]
    dev_f1 = {each["name"]: each["dev"]["f1"] for each in systems if plan.systems[each["name"]].publishable}
    notes = []
    if dev_entities < FEWEST_DEV_ENTITIES:
        notes.append(
            f"The dev set has {dev_entities} entities, too few to choose by, "
            "so the recipe's last system is published unchecked."
        )
    if given := [name for name in ("pos", "chunk") if f"segment/guess-{name}" in plan.done]:
        notes.append(
            f"These scores use the files' own {' and '.join(given)} columns. "
            "On other text the model has to guess them."
        )
    return {
        "systems": systems,
        "selected": select_system(dev_f1, dev_entities),
        "dev_entities": dev_entities,
        "notes": notes,
    }


def score_system(
    folder: Path, table: TableFiles, documents: Checkpoint, parts: list[Checkpoint], deployment: Deployment
) -> None:
    loaded, gold = [load_part(part.path) for part in parts], load_documents(documents.path)
    predicted = Model(loaded, deployment).tag_table(table.open(*loaded), gold)
    (folder / _SCORES).write_text(json.dumps(score(gold, predicted).to_json()))
    (folder / PREDICTED).write_text(json.dumps(joined_entities(predicted)))


def package(
    folder: Path,
    parts: list[tuple[str, Checkpoint]],
    training: Checkpoint,
    deployment: Deployment,
    dev: Checkpoint,
) -> None:
    folders, language = {name: part.path for name, part in parts}, deployment.language
    spec = SystemSpec.from_json(describe_part(parts[-1][1].path)["spec"])
    trained_on = np.unique(sentence_keys(segment(load_documents(training.path), language)))
    card = model_card(spec, language, list(folders), len(trained_on), json.loads(dev.path.read_bytes()))
    if spec.learner == "memory":
        shutil.copyfile(training.path, folder / TRAINING_TEXT)
    write_model(folder, folders, trained_on, card, deployment=asdict(deployment))


def summarise(folder: Path, summary: str) -> None:
    (folder / "summary.json").write_text(summary)
