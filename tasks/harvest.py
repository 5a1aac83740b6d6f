"""harvest: teachers label the raw text a shard at a time, and what they are sure of is kept."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from nerloom.evaluation.trade import EVERYTHING
from nerloom.learners import learner_class
from nerloom.learners.base import Thresholds
from nerloom.model.model import Deployment
from nerloom.model.parts import DESCRIPTION
from storage.checkpoints import Checkpoint
from storage.steps import Step
from tasks.cascade import cascade, deployed
from tasks.embed import stored_states
from tasks.running.run import Run
from tasks.running.stage import task
from tasks.steps.harvest import RawShard, choose, cut_raw_passages, label_shard
from tasks.steps.teaching import COPIES, label_by_lists
from tasks.tune import Systems


@dataclass(frozen=True)
class Harvested:
    teachers: Systems
    shards: dict[str, list[Checkpoint]]
    """For each student, the raw text as its teacher labelled it."""
    choices: dict[str, Checkpoint]
    """For each student, which of that to keep."""


@task
def harvest(run: Run, systems: Systems) -> Harvested:
    """Labelling and choosing are separate steps, so a new threshold costs no new labelling."""
    plan, settings = systems.plan, systems.plan.config.harvest
    students = {name: each for name, each in plan.systems.items() if each.harvest_from}
    teachers = {name: str(each.harvest_from) for name, each in students.items() if not each.learns_from_lists}
    labelled = {teacher: _labelled(run, systems, teacher) for teacher in dict.fromkeys(teachers.values())}
    shards = {student: labelled[teacher] for student, teacher in teachers.items()}
    choices = {
        student: Step(
            f"harvest/for-{student}",
            choose,
            shards=own,
            thresholds=Thresholds(settings.max_entropy, settings.min_distance, settings.min_confidence),
            teacher=plan.systems[teachers[student]].learner,
            whole_sentences=learner_class(plan.systems[student].learner).reads_sequences,
            student=student,
        )
        for student, own in shards.items()
    }
    chosen = run.steps_for(choices)
    if taught := [name for name in students if name not in teachers]:
        listed = run.step(_listing_step(systems))
        chosen |= dict.fromkeys(taught, listed)
        shards |= {name: [listed.folder(str(at), listed.step) for at in range(COPIES)] for name in taught}
    return Harvested(systems, shards, chosen)


def _listing_step(systems: Systems) -> Step:
    plan, corpus, names = systems.plan, systems.features.tokens.corpus, systems.features.names.names
    return Step(
        "harvest/lists",
        label_by_lists,
        shards=[shard for shard, _ in within_cap(corpus.raw_shards, plan.config.harvest.max_words)],
        lists=corpus.lists,
        rules=corpus.rules,
        gold=corpus.documents("train"),
        list_columns=names.json(DESCRIPTION)["columns"] if names else [],
        labels=plan.labels,
        language=plan.language,
        seed=plan.config.seed,
    )


def _labelled(run: Run, systems: Systems, teacher: str) -> list[Checkpoint]:
    """Encoder states are stored apart from the labels, so that new gold data encodes no raw text again."""
    plan, features, parts = systems.plan, systems.features, systems.parts_of(teacher)
    sizes = within_cap(features.tokens.corpus.raw_shards, plan.config.harvest.max_words)
    shards = [RawShard(shard, most, plan.language) for shard, most in sizes]
    states: list[list[Checkpoint]] = [[] for _ in shards]
    how: dict[str, Any] = {"parts": parts, "deployment": Deployment(plan.language, False)}
    if (trade := cascade(run, "harvest", systems, teacher)) and trade.threshold < EVERYTHING:
        how = deployed(systems, teacher, trade.threshold)  # What it encodes depends on it, so is not stored.
    elif (weights := features.vectors.weights) and features.vectors.encoder in parts:
        cuts = run.steps(
            Step(f"harvest/passages-{each.name}", cut_raw_passages, shard=each) for each in shards
        )
        states = stored_states(run, weights, cuts)
    steps = (
        Step(f"harvest/{teacher}/{each.name}", label_shard, shard=each, states=own, **how)
        for each, own in zip(shards, states, strict=True)
    )
    return run.steps(steps, spread=True)


def within_cap(shards: list[tuple[Checkpoint, int]], cap: int) -> Iterator[tuple[Checkpoint, int]]:
    """Shards in the order of their digests, which samples all the files and moves little as text is added."""
    for _, (shard, size) in sorted({shard.digest: (shard, size) for shard, size in shards}.items()):
        if cap > 0:
            yield shard, min(size, cap)
        cap -= size
