"""Trying a cascade's thresholds on the dev set."""

import json
from dataclasses import asdict
from pathlib import Path

from nerloom.corpus.document import Document
from nerloom.corpus.parquet import load_documents
from nerloom.evaluation.trade import choose_threshold
from nerloom.features.encoder.settings import COLUMN
from nerloom.model.cascade import share_read
from nerloom.model.model import Deployment, Model
from nerloom.model.parts import load_part
from storage.checkpoints import Checkpoint
from tasks.steps.evaluate import judged_entities
from tasks.steps.tables import TableFiles

TRADE = "trade.json"


def try_thresholds(
    folder: Path,
    table: TableFiles,
    documents: Checkpoint,
    parts: list[Checkpoint],
    deployment: Deployment,
    given: float | None,
) -> None:
    loaded, gold = [load_part(part.path) for part in parts], load_documents(documents.path)

    def tagging(threshold: float, as_deployed: bool) -> tuple[list[Document], float]:
        model, tokens = Model(loaded, deployment.at(threshold)), table.open(*loaded)
        if not as_deployed:
            tokens.dense(COLUMN)  # A table that has its stored states keeps them.
        return judged_entities(model, tokens, gold), share_read(tokens, model.shares(tokens))

    threshold, trials = choose_threshold(gold, tagging, given)
    (folder / TRADE).write_text(json.dumps({"threshold": threshold, "trials": list(map(asdict, trials))}))
