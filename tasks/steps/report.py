"""The report, from what every stage left."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from nerloom.corpus.checks import DataReport
from nerloom.corpus.document import Entity
from nerloom.corpus.parquet import load_documents, load_name_lists
from nerloom.corpus.passages import Passages
from nerloom.evaluation.disagreements import Disagreement
from nerloom.evaluation.missing_names import missing_names
from nerloom.evaluation.mistakes import likely_mistakes
from nerloom.evaluation.report import Findings, Harvest, Split, render_report
from nerloom.features.table_files import load_tokens
from nerloom.model.folder import REPORT
from nerloom.model.model import Model
from nerloom.system.labelled import SPANS
from storage.checkpoints import Checkpoint
from tasks.steps.names import DOCUMENTS, LISTS, PREDICTED
from tasks.steps.train import OutOfFold, read_guesses

_HARVEST_SAMPLES = 8
_MISSING = "missing.json"


@dataclass(frozen=True)
class SplitFiles:
    documents: Checkpoint
    tokens: Checkpoint
    scored: dict[str, Checkpoint]
    """By system. The training split has none."""

    def passages(self) -> Passages:
        return Passages(load_tokens(self.tokens.path), load_documents(self.documents.path / DOCUMENTS))

    def open(self) -> Split:
        found = {name: list(map(Entity._make, each.json(PREDICTED))) for name, each in self.scored.items()}
        return Split(self.passages(), found)


def write_report(
    folder: Path,
    summary: str,
    language: str,
    labels: list[str],
    baselines: dict[str, str],
    splits: dict[str, SplitFiles],
    out_of_fold: OutOfFold | None,
    checks: Checkpoint,
    coverage: Checkpoint | None,
    missing: Checkpoint | None,
    tunings: dict[str, Checkpoint],
    harvests: dict[str, tuple[Checkpoint, Checkpoint]],
    seconds: dict[str, float],
) -> None:
    """`harvests` has each student's choice, and the first shard that it was made from."""
    training = splits["train"].passages()
    findings = Findings(
        summary=json.loads(summary),
        language=language,
        baselines=baselines,
        splits={name: split.open() for name, split in splits.items() if split.scored},
        training=training,
        mistakes=suspected_mistakes(training, splits["train"].tokens, out_of_fold) if out_of_fold else None,
        checks=DataReport.from_json(checks.json("checks.json")),
        coverage=coverage.json("coverage.json") if coverage else [],
        missing_names=missing.json(_MISSING) if missing else [],
        tuning={
            name: pl.read_parquet(tuning.path / "rounds.parquet", glob=False).to_dicts()
            for name, tuning in tunings.items()
            if "rounds.parquet" in tuning.digests
        },
        harvests=[_harvest(student, *files, labels) for student, files in harvests.items()],
        seconds=seconds,
    )
    (folder / REPORT).write_text(render_report(findings), encoding="utf-8")


def find_missing(folder: Path, model: Checkpoint, lists: Checkpoint, shards: list[Checkpoint]) -> None:
    tagged = Model.load(model.path).tag_many(each for shard in shards for each in load_documents(shard.path))
    (folder / _MISSING).write_text(json.dumps(missing_names(tagged, load_name_lists(lists.path / LISTS))))


def suspected_mistakes(
    training: Passages, tokens: Checkpoint, out_of_fold: OutOfFold
) -> list[tuple[Disagreement, float]]:
    guesses, gold = read_guesses(out_of_fold.folds), np.load(tokens.path / SPANS)
    tags, confidence = guesses["tag"].to_numpy(), guesses["confidence"].to_numpy()
    return likely_mistakes(training, gold, tags, confidence, out_of_fold.spec.scheme)


def _harvest(student: str, choice: Checkpoint, shard: Checkpoint, labels: list[str]) -> Harvest:
    """The samples are spread evenly over the names that were kept of the first shard."""
    passages, spans = Passages(load_tokens(shard.path)), np.load(shard.path / SPANS)
    kept = spans[np.load(choice.path / "0.npy")[spans[:, 0]]]
    names = passages.entities_at(kept[:: len(kept) // _HARVEST_SAMPLES + 1], labels)
    counts = choice.json("harvest.json")
    samples = [(passages.around(name.start, name.end), name.label) for name in names]
    return Harvest(student, counts["kept"], counts["tokens"], samples)
