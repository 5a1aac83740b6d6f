"""The last step of evaluate: gather what every stage left, for the report."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

from nerloom.config.systems import SystemPlan
from nerloom.corpus.checks import DataReport
from nerloom.corpus.document import Entity
from nerloom.corpus.parquet import load_documents
from nerloom.corpus.passages import Passages
from nerloom.evaluation.disagreements import Disagreement
from nerloom.evaluation.mistakes import likely_mistakes
from nerloom.evaluation.report import Findings, Harvest, Split, render_report
from nerloom.features.table_files import load_tokens
from nerloom.model.parts import describe_part
from nerloom.system import SystemSpec
from tasks.harvest import labelled_shards
from tasks.plan import Plan, read_json
from tasks.run import Outputs, Step
from tasks.tables import DOCUMENTS, SPANS
from tasks.train import read_guesses

REPORT, PREDICTED = "report.html", "predicted.json"
_HARVEST_SAMPLES = 8


def report_step(plan: Plan, made: Outputs) -> Step:
    """A checkpoint enters a key by its content alone, so the seconds that come with each rebuild nothing."""
    systems = [plan.systems[name] for name in plan.rivals]
    return Step(
        "evaluate/report",
        write_report,
        made=plan.done | made,
        baselines={each.name: _baseline(each, systems[:at]) for at, each in enumerate(systems) if at},
        teachers={each.name: each.harvest_from for each in systems if each.harvest_from},
    )


def _baseline(system: SystemPlan, earlier: list[SystemPlan]) -> str:
    """The latest system that this one only adds to, or else the first."""
    simpler = [
        other
        for other in earlier
        if other.learner == system.learner and set(other.features) <= set(system.features)
    ]
    return (simpler[-1] if simpler else earlier[0]).name


def write_report(folder: Path, made: Outputs, baselines: dict[str, str], teachers: dict[str, str]) -> None:
    summary = read_json(made["evaluate/summary"], "summary.json")
    corpus = read_json(made["ingest/corpus"], "corpus.json")
    names, training = [system["name"] for system in summary["systems"]], passages_of(made, "train")
    coverage = made.get("gazetteer/coverage")
    findings = Findings(
        summary=summary,
        language=corpus["language"],
        baselines=baselines,
        splits={split: _split(made, split, names) for split in ("dev", "test") if f"ingest/{split}" in made},
        training=training,
        mistakes=suspected_mistakes(made, training),
        checks=DataReport.from_json(read_json(made["ingest/checks"], "checks.json")),
        coverage=read_json(coverage, "coverage.json") if coverage else [],
        tuning={name: trials for name in names if (trials := _trials(made, name))},
        harvests=[_harvest(made, *pair, corpus["labels"]) for pair in teachers.items()],
        seconds=_seconds_by_stage(made),
    )
    (folder / REPORT).write_text(render_report(findings), encoding="utf-8")


def passages_of(made: Outputs, split: str) -> Passages:
    documents = load_documents(made[f"ingest/{split}"].path / DOCUMENTS)
    return Passages(load_tokens(made[f"segment/{split}"].path), documents)


def suspected_mistakes(made: Outputs, training: Passages) -> list[tuple[Disagreement, float]] | None:
    """By the first system that has out-of-fold predictions, if any has."""
    base = next((name.removesuffix("/out-of-fold") for name in made if name.endswith("/out-of-fold")), None)
    if base is None:
        return None
    guesses = read_guesses([fold for name, fold in made.items() if name.startswith(f"{base}/fold-")])
    scheme = SystemSpec.from_json(describe_part(made[base].path)["spec"]).scheme
    gold = np.load(made["segment/train"].path / SPANS)
    return likely_mistakes(
        training, gold, guesses["tag"].to_numpy(), guesses["confidence"].to_numpy(), scheme
    )


def _split(made: Outputs, split: str, systems: list[str]) -> Split:
    rows = {name: read_json(made[f"evaluate/{name}/{split}"], PREDICTED) for name in systems}
    return Split(passages_of(made, split), {name: list(map(Entity._make, own)) for name, own in rows.items()})


def _trials(made: Outputs, system: str) -> list[dict[str, object]]:
    tuning = made.get(f"tune/{system}")
    if tuning is None or "rounds.parquet" not in tuning.parts:
        return []
    return pl.read_parquet(tuning.path / "rounds.parquet", glob=False).to_dicts()


def _harvest(made: Outputs, student: str, teacher: str, labels: list[str]) -> Harvest:
    """The samples are spread evenly over the names that were kept of the first shard."""
    choice, shard = made[f"harvest/for-{student}"], labelled_shards(made, teacher)[0]
    passages, spans = Passages(load_tokens(shard.path)), np.load(shard.path / SPANS)
    kept = spans[np.load(choice.path / "0.npy")[spans[:, 0]]]
    names = passages.entities_at(kept[:: len(kept) // _HARVEST_SAMPLES + 1], labels)
    counts = read_json(choice, "harvest.json")
    samples = [(passages.around(name.start, name.end), name.label) for name in names]
    return Harvest(student, counts["kept"], counts["tokens"], samples)


def _seconds_by_stage(made: Outputs) -> dict[str, float]:
    seconds: dict[str, float] = defaultdict(float)
    folders = {checkpoint.path for checkpoint in made.values()}
    for name, checkpoint in made.items():
        if checkpoint.path.parent not in folders:  # or else it is a piece of another, and has its seconds
            seconds[name.partition("/")[0]] += checkpoint.seconds
    return seconds
