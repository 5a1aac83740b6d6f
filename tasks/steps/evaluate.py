"""Scoring a system as it would be deployed, and packaging it as a model."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np

from nerloom.corpus.document import Document
from nerloom.corpus.labels import labels_in
from nerloom.corpus.parquet import load_documents
from nerloom.corpus.passages import joined_entities
from nerloom.corpus.pieces import Pieces
from nerloom.corpus.splits import sentence_keys
from nerloom.evaluation.scores import judged, score
from nerloom.features.table import TokenTable
from nerloom.learners import learner_class
from nerloom.model.card import model_card
from nerloom.model.folder import TRAINING_TEXT, write_model
from nerloom.model.model import Deployment, Model
from nerloom.model.parts import describe_part, load_part
from nerloom.system import SystemSpec
from nerloom.text.segment import segment
from storage.checkpoints import Checkpoint
from tasks.steps.names import PREDICTED, SCORES
from tasks.steps.tables import TableFiles


def score_system(
    folder: Path, table: TableFiles, documents: Checkpoint, parts: list[Checkpoint], deployment: Deployment
) -> None:
    loaded, gold = [load_part(part.path) for part in parts], load_documents(documents.path)
    predicted = judged_entities(Model(loaded, deployment), table.open(*loaded), gold)
    (folder / SCORES).write_text(json.dumps(score(gold, predicted).to_json()))
    (folder / PREDICTED).write_text(json.dumps(joined_entities(predicted)))


def judged_entities(model: Model, table: TokenTable, gold: list[Document]) -> list[Document]:
    """Annotations say nothing of a label that only rules give, so its entities are no mistakes."""
    labels, found = {*model.system.spec.labels, *labels_in(gold)}, model.tag_table(table, gold)
    return [it.with_entities(judged(it, own.entities, labels)) for it, own in zip(gold, found, strict=True)]


def package(
    folder: Path,
    parts: list[Checkpoint],
    training: Checkpoint,
    deployment: Deployment,
    dev: Checkpoint,
) -> None:
    folders, language = {part.step.replace("/", "-"): part.path for part in parts}, deployment.language
    spec = SystemSpec.from_json(describe_part(parts[-1].path)["spec"])
    documents = load_documents(training.path)
    sentences = len(np.unique(sentence_keys(segment(documents, language))))
    card = model_card(spec, language, list(folders), sentences, json.loads(dev.path.read_bytes()))
    if learner_class(spec.learner).quotes_training_text:
        shutil.copyfile(training.path, folder / TRAINING_TEXT)
    write_model(folder, folders, Pieces(documents).fingerprint(), card, deployment=asdict(deployment))
