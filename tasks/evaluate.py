"""evaluate: score every system as it would be deployed, and package the best on dev as a model."""

import json
from dataclasses import dataclass
from itertools import starmap
from typing import Any

from nerloom.evaluation.selection import FEWEST_DEV_ENTITIES, select_system
from nerloom.model.folder import REPORT
from nerloom.model.model import Deployment
from nerloom.model.routes import Route
from nerloom.system.conditions import CONDITIONS
from storage.checkpoints import Checkpoint
from storage.keys import Unkeyed
from storage.steps import Step
from tasks.harvest import Harvested
from tasks.ingest import Ingested
from tasks.running.run import Run
from tasks.running.stage import task
from tasks.steps.evaluate import package, score_system
from tasks.steps.names import ABOUT, SCORES
from tasks.steps.report import SplitFiles, write_report
from tasks.tune import Systems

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
    plan, features, corpus = systems.plan, systems.features, systems.features.tokens.corpus
    deployed = {name: _deployed(systems, name) for name in plan.scored}
    scored = run.steps_for(
        {
            (name, split): Step(
                f"evaluate/{name}/{split}",
                score_system,
                table=table,
                documents=corpus.documents(split),
                **how,
            )
            for name, how in deployed.items()
            for split, table in features.tables.items()
            if split != "train"
        }
    )
    summary = _summary(systems, scored)
    selected, training = summary["selected"], corpus.documents("train")
    dev = scored[selected, "dev"].file(SCORES)
    model = run.step(Step("evaluate/model", package, training=training, dev=dev, **deployed[selected]))
    report = run.step(_report_step(run, systems, harvested, scored, summary))
    return Evaluated(corpus, model, report.file(REPORT), summary["systems"], selected, summary["notes"])


def _deployed(systems: Systems, name: str) -> dict[str, Any]:
    """The parts of a system's model, and how they are used."""
    plan, rules = systems.plan, systems.features.tokens.corpus.rules
    routes = tuple(starmap(Route, plan.routes(name)))
    columns = [
        column for each in routes for column in (*CONDITIONS[each.condition].reads, f"tag:{each.system}")
    ]
    parts = list(dict.fromkeys([*filter(None, [rules]), *systems.parts_making([*columns, f"tag:{name}"])]))
    return {
        "parts": parts,
        "deployment": Deployment(plan.language, False, routes),
    }


def _summary(systems: Systems, scored: Scored) -> dict[str, Any]:
    plan, scores = systems.plan, {key: checkpoint.json(SCORES) for key, checkpoint in scored.items()}
    rows = [
        {"name": name, "dev": scores[name, "dev"], "test": scores.get((name, "test"))} for name in plan.scored
    ]
    dev_entities = rows[0]["dev"]["gold"]
    dev_f1 = {row["name"]: row["dev"]["f1"] for row in rows if plan.systems[row["name"]].publishable}
    splits, notes = systems.features.tokens.corpus.splits, []
    if not dev_entities:
        notes.append(
            "No annotated text was held out, so the accuracy is unknown. `nerloom suggest` picks some."
        )
    elif dev_entities < FEWEST_DEV_ENTITIES:
        notes.append(
            f"{dev_entities} dev entities are too few to choose by, so the recipe's last system is taken."
        )
    if partial := [
        name for name, it in splits.items() if name != "train" and not it.json(ABOUT)["is_complete"]
    ]:
        notes.append(
            f"In {' and '.join(partial)}, not every name is marked, so false names may go uncounted."
        )
    if given := systems.features.tokens.guessers:
        notes.append(
            f"These scores use the files' own {' and '.join(given)} columns. "
            "On other text the model has to guess them."
        )
    selected = select_system(dev_f1, dev_entities)
    return {"systems": rows, "selected": selected, "dev_entities": dev_entities, "notes": notes}


def _report_step(
    run: Run, systems: Systems, harvested: Harvested, scored: Scored, summary: dict[str, Any]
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
        tunings=systems.tunings,
        harvests={name: (choice, harvested.shards[name][0]) for name, choice in harvested.choices.items()},
        seconds=Unkeyed({stage.name: sum(each.seconds for each in stage.checkpoints) for stage in stages}),
    )
