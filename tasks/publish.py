"""publish: add the run's model to the registry, and make it live if it passes the gate."""

from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from nerloom.base.errors import InputError
from nerloom.base.terminal import as_typed
from nerloom.gate.judging import Judgement, decide
from storage.checkpoints import Checkpoint
from storage.registry import Ledger, Registry, Version, version_of
from storage.steps import Step
from tasks.evaluate import Evaluated
from tasks.running.run import Run
from tasks.running.stage import task
from tasks.steps.names import ABOUT
from tasks.steps.publish import JUDGEMENT, compare, record_data


@dataclass(frozen=True)
class Verdict:
    """What the registry made of a run's model."""

    version: str
    is_live: bool
    text: str
    report: Path


@task
def publish(run: Run, evaluated: Evaluated) -> Verdict:
    corpus, model, registry = evaluated.corpus, evaluated.model, Registry(run.store.root, run.store.withheld)
    listed = corpus.lists.json(ABOUT)["names"] if corpus.lists else 0
    about = {
        "files": corpus.training_files.json("corpus.json")["files"],
        "held_out": not corpus.plan.config.data.dev,
        "resources": {"listed names": listed, "tokens of raw text": corpus.plan.raw_tokens},
    }
    splits = {split: corpus.documents(split) for split in ("train", "dev")}
    record = run.step(Step("publish/record", record_data, about=about, **splits))
    version = version_of(model.path)
    with registry.lock() if run.may_write else nullcontext():
        ledger, live = registry.read(), registry.live()
        if not registry.model(version):
            run.will_change(
                [f"version {version} {'was pruned or damaged' if version in ledger.versions else 'is new'}"]
            )
            registry.add(model.path)
        dev = next(system["dev"] for system in evaluated.systems if system["name"] == evaluated.selected)
        new = Version(
            added=datetime.now(UTC), system=evaluated.selected, dev_f1=dev["f1"] if dev["gold"] else None
        )
        entry, ledger.latest = ledger.versions.setdefault(version, new), version
        # A version that has passed keeps the data that it passed on, whatever became of the files since.
        is_open = entry.standing == "held back" or not registry.record(version)
        if is_open and (stale := registry.lacking(version, record)):
            run.will_change([f"the record of version {version} is out of date"])
            registry.keep(version, stale)
        if version != live and entry.standing != "rolled back":
            passed, entry.reason, ledger.best = _gate(run, evaluated, record, registry, ledger)
            entry.standing = "passed" if passed else "held back"
        if ledger != registry.read() or (version != live and entry.standing == "passed"):
            run.will_change([f"version {version} was judged"])
            registry.write(ledger)
            if entry.standing == "passed":
                registry.make_live(live := version)
        if pages := registry.outdated_reports(evaluated.report.path):
            run.will_change(["the reports are out of date"])
            registry.write_reports(pages)
    if run.may_write:
        registry.keep_private(version)
        run.claim.complete()
    text = f"Version {version} is live. {entry.reason}"
    if version != live:
        stays = f" Version {live} stays live." if live else ""
        text = (
            f"Version {version} was {entry.standing}. {entry.reason}{stays}\n"
            f"To make it live anyway: nerloom promote {version} --storage {as_typed(registry.root)}"
        )
    return Verdict(
        version, version == live, text, registry.record_folder(version) / evaluated.report.path.name
    )


def _gate(
    run: Run, evaluated: Evaluated, record: Checkpoint, registry: Registry, ledger: Ledger
) -> tuple[bool, str, list[str]]:
    """Hold the model to the live one, and to the best before it so that small losses cannot add up."""
    version, live, tolerance = (
        ledger.latest or "",
        registry.live(),
        evaluated.corpus.plan.config.publish.tolerance,
    )

    def judged(name: str, role: str) -> Judgement:
        old = {
            "old_model": registry.model(name),
            "old_record": registry.record(name),
            "name": f"{name}, {role}",
        }
        step = Step(
            f"publish/against-{name}",
            compare,
            model=evaluated.model,
            record=record,
            tolerance=tolerance,
            **old,
        )
        return Judgement(**run.step(step).json(JUDGEMENT))

    try:
        roles = {
            name: "the best version that has been live" for name in ledger.best if name not in (live, version)
        }
        roles = ({live: "the version that was live"} if live else {}) | roles
        judgements = {
            name: judged(name, role) for name, role in roles.items() if name == live or registry.model(name)
        }
        # An upgrade gives the same model a new name, which must not undo a rollback.
        for name, entry in ledger.versions.items() if live and not registry.record(live) else ():
            if (
                entry.standing == "rolled back"
                and registry.model(name)
                and judged(name, "rolled back").has_same_data
            ):
                return False, f"It learnt the same text as {name}, which was rolled back.", ledger.best
    except InputError as error:
        # A version that is whole but does not load here, such as one of a newer format, may well be better.
        return False, f"It cannot be compared with a version that has been live. {error}", ledger.best
    return decide(version, judgements, live, ledger.best)
