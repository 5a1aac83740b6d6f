"""gazetteer: where listed names, and the words of known names, occur."""

from dataclasses import dataclass

from nerloom.features.catalogue import learnt_from_training, made_in
from nerloom.model.parts import DESCRIPTION
from storage.checkpoints import Checkpoint
from storage.steps import Step
from tasks.running.run import Run
from tasks.running.stage import task
from tasks.segment import Segmented
from tasks.steps.gazetteer import cover, index_names, index_training, index_words, mark


@dataclass(frozen=True)
class Matched:
    parts: list[Checkpoint]
    columns: dict[str, Checkpoint]
    """By split."""
    names: Checkpoint | None
    """The part that holds the name lists."""
    coverage: Checkpoint | None


@task
def gazetteer(run: Run, tokens: Segmented) -> Matched:
    plan, lists, train = tokens.corpus.plan, tokens.corpus.lists, tokens.tables["train"]
    language, match_case = plan.language, plan.config.gazetteer.case == "match"
    indexes = []
    if lists:
        indexes.append(
            Step("gazetteer/names", index_names, lists=lists, language=language, match_case=match_case)
        )
        if "seed" in plan.wanted:
            indexes.append(Step("gazetteer/seed-words", index_words, lists=lists, language=language))
    parts = run.steps(indexes)
    names = parts[0] if lists else None
    # As in the paper, a label that has no list gets one from the training set.
    known = learnt_from_training(plan.wanted, plan.labels, names.json(DESCRIPTION)["labels"] if names else [])
    parts += run.steps(
        Step(f"gazetteer/{name}", index_training, table=train, kind=name, labels=own)
        for name, own in known.items()
    )
    marks = {
        split: Step(
            f"gazetteer/{split}",
            mark,
            table=table,
            parts=parts,
            families=sorted(plan.wanted & made_in("gazetteer")),
            known=known if split == "train" else {},
            folds=plan.folds,
        )
        for split, table in tokens.tables.items()
        if parts
    }
    coverage = run.step(Step("gazetteer/coverage", cover, table=train, names=names)) if names else None
    return Matched(parts, run.steps_for(marks), names, coverage)
