"""publish: add the run's model to the registry, and make it live if it is no worse than before."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from nerloom.base.errors import InputError
from nerloom.evaluation.selection import FEWEST_DEV_ENTITIES
from storage.registry import Ledger, Registry, Standing, Version, version_of
from storage.steps import Step
from tasks.evaluate import Evaluated
from tasks.running.run import Run
from tasks.running.stage import task
from tasks.steps.publish import Comparison, compare, read_comparison


@dataclass(frozen=True)
class Verdict:
    """What the registry made of a run's model."""

    version: str
    is_live: bool
    text: str


@task
def publish(run: Run, evaluated: Evaluated) -> Verdict:
    model, registry = evaluated.model, Registry(run.store.root)
    version = version_of(model)
    with registry.lock() if run.may_write else nullcontext():
        ledger = registry.read()
        if not registry.model(version):
            state = "had been pruned or damaged" if version in ledger.versions else "is new"
            run.will_change([f"version {version} {state}"])
            registry.add(model)
        record = ledger.versions.setdefault(version, _new_record(evaluated))
        ledger.latest = version
        if version != registry.live() and record.standing != "rolled back":
            record.standing, record.reason = _gate(run, evaluated, registry, ledger)
        if ledger != registry.read():
            run.will_change([f"the record of version {version} is out of date"])
            registry.write(ledger)
        if version != registry.live() and record.standing == "passed":
            run.will_change([f"version {version} is fit to go live"])
            registry.make_live(version)
        live = registry.live()
    run.stage.checkpoints.append(replace(model, path=registry.folder(version), step="publish/model"))
    if run.may_write:
        run.claim.complete()
    if version == live:
        return Verdict(version, True, f"Version {version} is live. {record.reason}")
    return Verdict(
        version, False, f"Version {version} was {record.standing}. {record.reason} Version {live} stays live."
    )


def _new_record(evaluated: Evaluated) -> Version:
    dev = next(system["dev"] for system in evaluated.systems if system["name"] == evaluated.selected)
    return Version(added=datetime.now(UTC), system=evaluated.selected, dev_f1=dev["f1"])


def _gate(run: Run, evaluated: Evaluated, registry: Registry, ledger: Ledger) -> tuple[Standing, str]:
    """Hold the model to the live one, and to the best before it so that small losses cannot add up."""
    version, live = version_of(evaluated.model), registry.live()
    rivals = [name for name in (live, *ledger.best) if name and name != version]
    try:
        results = _compare(run, evaluated, registry, rivals)
    except InputError as error:
        # A rival that is whole but does not load here, such as one of a newer format, may well be better.
        return "held back", f"It cannot be compared with a version that has been live. {error}"
    tolerance = evaluated.corpus.plan.config.publish.tolerance
    for rival, result in results.items():
        if result.loss > tolerance:
            return "held back", f"{_versus(rival, live, result)}, a loss of more than {tolerance:g}."
    unmatched = [name for name in ledger.best if name in results and results[name].loss > 0]
    # A best version sets the bar only for the labels that it knows.
    sets_a_bar = all(results[name].new_labels for name in unmatched)
    ledger.best = [*unmatched, version] if sets_a_bar else unmatched
    if live is None:
        return "passed", "No model was live."
    if live in results:
        return "passed", f"{_versus(live, live, results[live])}."
    if not registry.model(live):
        return "passed", f"The files of version {live}, which was live, are damaged."
    return "passed", (
        f"It was not held to version {live}: fewer than {FEWEST_DEV_ENTITIES} dev entities are new to both "
        "and have a label that both know."
    )


def _compare(run: Run, evaluated: Evaluated, registry: Registry, rivals: list[str]) -> dict[str, Comparison]:
    """Leaves out the rivals with which there is no fair comparison, or they would wedge the gate."""
    shared = {"candidate": evaluated.model, "dev": evaluated.corpus.documents("dev")}
    steps = {
        name: Step(f"publish/against-{name}", compare, rival=model, **shared)
        for name in rivals
        if (model := registry.model(name))
    }
    results = zip(steps, map(read_comparison, run.steps(steps.values())), strict=True)
    return {name: result for name, result in results if result.entities >= FEWEST_DEV_ENTITIES}


def _versus(rival: str, live: str | None, result: Comparison) -> str:
    role = "the version that was live" if rival == live else "the best version that has been live"
    return (
        f"On {result.entities:,} dev entities new to both, it scores {100 * result.candidate_f1:.2f} F1 "
        f"against {100 * result.rival_f1:.2f} for {rival}, {role}"
    )
