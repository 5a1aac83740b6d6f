"""How a system is deployed: with its stand-ins, and the threshold at which a cheap one spares the encoder."""

from itertools import starmap
from typing import Any, NamedTuple

from nerloom.evaluation.trade import EVERYTHING
from nerloom.model.model import Deployment
from nerloom.model.routes import Route
from nerloom.system.conditions import CONDITIONS, SURE
from storage.steps import Step
from tasks.running.run import Run
from tasks.steps.cascade import TRADE, try_thresholds
from tasks.tune import Systems


class Cascade(NamedTuple):
    system: str
    """The cheap one."""
    threshold: float
    trials: list[dict[str, Any]]

    @property
    def note(self) -> str:
        if self.threshold == EVERYTHING:
            return (
                "The encoder reads every sentence. A cascade.threshold of 0.9 would trade some F1 for speed."
            )
        read = next(trial["read"] for trial in self.trials if trial["threshold"] == self.threshold)
        return (
            f'"{self.system}" decides the sentences that it is at least {self.threshold:g} sure of, '
            f"so the encoder reads {read:.0%} of the dev set. The scores include that."
        )


def deployed(systems: Systems, name: str, threshold: float = EVERYTHING) -> dict[str, Any]:
    """The parts of a system's model, and how they are used."""
    plan, rules = systems.plan, systems.features.tokens.corpus.rules
    deployment = Deployment(plan.language, False, tuple(starmap(Route, plan.routes(name)))).at(threshold)
    columns = [
        column
        for each in deployment.routes
        for column in (*CONDITIONS[each.condition].reads, f"tag:{each.system}")
    ]
    parts = list(dict.fromkeys([*filter(None, [rules]), *systems.parts_making([*columns, f"tag:{name}"])]))
    return {"parts": parts, "deployment": deployment}


def cascade(run: Run, stage: str, systems: Systems, name: str) -> Cascade | None:
    """For a system that reads the encoder, and has a stand-in for the sentences that one is sure of."""
    features, cheap = systems.features, dict(systems.plan.routes(name)).get(SURE)
    if not cheap or features.vectors.encoder not in systems.parts_of(name):
        return None
    step = Step(
        f"{stage}/{name}/cascade",
        try_thresholds,
        table=features.tables["dev"],
        documents=features.tokens.corpus.documents("dev"),
        given=systems.plan.config.cascade.threshold,
        **deployed(systems, name, 0),
    )
    return Cascade(cheap, **run.step(step).json(TRADE))
