"""segment: tokens, sentences and parts of speech."""

from dataclasses import dataclass

from nerloom.features.catalogue import made_in
from nerloom.model.parts import makers_for
from storage.checkpoints import Checkpoint
from storage.steps import Step
from tasks.ingest import Ingested
from tasks.running.run import Run
from tasks.running.stage import task
from tasks.steps.segment import learn_column, segment_split
from tasks.steps.tables import TableFiles


@dataclass(frozen=True)
class Segmented:
    corpus: Ingested
    tables: dict[str, TableFiles]
    """By split."""
    guessers: dict[str, Checkpoint]
    """The parts that guess the files' own columns for other text, by column."""


@task
def segment(run: Run, corpus: Ingested) -> Segmented:
    plan, given = corpus.plan, corpus.training_files.json("corpus.json")["columns"]
    available = list(makers_for(plan.language))
    guessers: dict[str, Checkpoint] = {}
    for name in ("pos", "chunk"):
        if plan.config.segment.corpus_columns and name in given and f"corpus_{name}" in plan.wanted:
            guessers[name] = run.step(
                Step(
                    f"segment/guess-{name}",
                    learn_column,
                    documents=corpus.documents("train"),
                    language=plan.language,
                    parts=list(guessers.values()),
                    name=name,
                    templates=tuple(plan.feature_sets.templates([f"guess_{name}"], available)),
                )
            )
            available.append(f"corpus_{name}")
    steps = {
        split: Step(
            f"segment/{split}",
            segment_split,
            documents=corpus.documents(split),
            language=plan.language,
            parts=list(guessers.values()),
            columns=[column for column in available if column in plan.wanted & made_in("segment")],
            labels=plan.labels if split == "train" else None,
            layers=plan.nesting.layers,
        )
        for split in corpus.splits
    }
    tables = {split: TableFiles(plan.language, tokens) for split, tokens in run.steps_for(steps).items()}
    return Segmented(corpus, tables, guessers)
