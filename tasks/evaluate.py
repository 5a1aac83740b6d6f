"""evaluate: score every system as it would be deployed, and package the best on dev as a model."""

import json
from dataclasses import dataclass
from typing import Any

from nerloom.evaluation.selection import FEWEST_DEV_ENTITIES, select_system
from nerloom.evaluation.trade import EVERYTHING
from nerloom.model.folder import REPORT
from storage.checkpoints import Checkpoint
from storage.keys import Unkeyed
from storage.steps import Step
from tasks.cascade import Cascade, cascade, deployed
from tasks.harvest import Harvested, within_cap
from tasks.ingest import Ingested
from tasks.running.run import Run
from tasks.running.stage import task
from tasks.steps.evaluate import package, score_system
from tasks.steps.names import ABOUT, SCORES
from tasks.steps.report import SplitFiles, find_missing, write_report
from tasks.tune import Systems

_SEARCHED_TOKENS = 300_000
Scored = dict[tuple[str, str], Checkpoint]
"""By system and split."""


@dataclass(frozen=True)
class Evaluated:
    corpus: Ingested
    model: Checkpoint
    report: Checkpoint
    systems: list[dict[str, Any]]
    """Each one's `name`, and its `dev` and `test` scores."""
    selected: str
    notes: list[str]


@task
def evaluate(run: Run, systems: Systems, harvested: Harvested) -> Evaluated:
    corpus, how = (
        systems.features.tokens.corpus,
        {name: deployed(systems, name) for name in systems.plan.scored},
    )
    scored = _scored(run, systems, how)
    selected, training = _selected(systems, scored), corpus.documents("train")
    trade = cascade(run, "evaluate", systems, selected)
    if trade and trade.threshold < EVERYTHING:
        how[selected] = deployed(systems, selected, trade.threshold)
        scored |= _scored(run, systems, {selected: how[selected]}, "cascade-")
    summary = _summary(systems, scored, selected, trade)
    dev = scored[selected, "dev"].file(SCORES)
    model = run.step(Step("evaluate/model", package, training=training, dev=dev, **how[selected]))
    report = run.step(
        _report_step(run, systems, harvested, scored, summary, _missing(run, systems, model, selected))
    )
    return Evaluated(corpus, model, report.file(REPORT), summary["systems"], selected, summary["notes"])


def _scored(run: Run, systems: Systems, deployments: dict[str, dict[str, Any]], prefix: str = "") -> Scored:
    corpus = systems.features.tokens.corpus
    return run.steps_for(
        {
            (name, split): Step(
                f"evaluate/{name}/{prefix}{split}",
                score_system,
                table=table,
                documents=corpus.documents(split),
                **how,
            )
            for name, how in deployments.items()
            for split, table in systems.features.tables.items()
            if split != "train"
        }
    )


def _selected(systems: Systems, scored: Scored) -> str:
    dev = {name: scored[name, "dev"].json(SCORES) for name in systems.plan.scored}
    f1 = {name: scores["f1"] for name, scores in dev.items() if systems.plan.systems[name].publishable}
    return select_system(f1, next(iter(dev.values()))["gold"])


def _summary(systems: Systems, scored: Scored, selected: str, trade: Cascade | None) -> dict[str, Any]:
    plan, scores = systems.plan, {key: checkpoint.json(SCORES) for key, checkpoint in scored.items()}
    rows = [
        {"name": name, "dev": scores[name, "dev"], "test": scores.get((name, "test"))} for name in plan.scored
    ]
    dev_entities = rows[0]["dev"]["gold"]
    splits, notes = systems.features.tokens.corpus.splits, []
    if not dev_entities:
        notes.append(
            "No annotated text was held out, so the accuracy is unknown. `nerloom suggest` picks some."
        )
    elif dev_entities < FEWEST_DEV_ENTITIES:
        notes.append(
            f"{dev_entities} dev entities are too few to choose by, so the recipe's last system is taken."
        )
    if partial := [name for name, it in splits.items() if name != "train" and it.json(ABOUT)["incomplete"]]:
        notes.append(
            f"In {' and '.join(partial)}, not every name is marked, so false names may go uncounted."
        )
    if given := systems.features.tokens.guessers:
        notes.append(
            f"These scores use the files' own {' and '.join(given)} columns. "
            "On other text the model has to guess them."
        )
    return {
        "systems": rows,
        "selected": selected,
        "dev_entities": dev_entities,
        "notes": [*notes, trade.note] if trade else notes,
        "cascade": trade and trade._asdict(),
    }


def _missing(run: Run, systems: Systems, model: Checkpoint, selected: str) -> Checkpoint | None:
    """The names that the lists lack. An encoder would take long over as much raw text as the others read."""
    corpus, encoder = systems.features.tokens.corpus, systems.features.vectors.encoder
    if not corpus.lists or not corpus.raw_shards or encoder in systems.parts_of(selected):
        return None
    shards = [shard for shard, _ in within_cap(corpus.raw_shards, _SEARCHED_TOKENS)]
    return run.step(
        Step("evaluate/missing-names", find_missing, model=model, lists=corpus.lists, shards=shards)
    )


def _report_step(
    run: Run,
    systems: Systems,
    harvested: Harvested,
    scored: Scored,
    summary: dict[str, Any],
    missing: Checkpoint | None,
) -> Step:
    plan, features, corpus = systems.plan, systems.features, systems.features.tokens.corpus
    splits = {
        split: SplitFiles(
            corpus.splits[split], table.tokens, {name: it for (name, on), it in scored.items() if on == split}
        )
        for split, table in features.tables.items()
    }
    stages = [stage for stage in (*run.stages.values(), run.stage) if stage.checkpoints]
    return Step(
        "evaluate/report",
        write_report,
        summary=json.dumps(summary),
        language=plan.language,
        labels=plan.labels,
        baselines={name: plan.baseline(name) for name in plan.scored[1:]},
        splits=splits,
        out_of_fold=next(iter(systems.out_of_fold.values()), None),
        checks=corpus.checks,
        coverage=features.names.coverage,
        missing=missing,
        tunings=systems.tunings,
        harvests={name: (choice, harvested.shards[name][0]) for name, choice in harvested.choices.items()},
        seconds=Unkeyed({stage.name: sum(each.seconds for each in stage.checkpoints) for stage in stages}),
    )
