"""retrain: systems that learn from the gold data and a harvest."""

from dataclasses import replace

from storage.steps import Step
from tasks.harvest import Harvested
from tasks.running.run import Run
from tasks.running.stage import task
from tasks.steps.retrain import refit
from tasks.tune import Systems


@task
def retrain(run: Run, harvested: Harvested) -> Systems:
    systems, steps = harvested.teachers, {}
    for student, choice in harvested.choices.items():
        spec = systems.plan.spec(student)
        steps[student] = Step(
            f"retrain/{student}",
            refit,
            table=systems.table_for(spec),
            spec=spec,
            shards=harvested.shards[student],
            choice=choice,
            parts=systems.parts_making(spec.needs),
        )
    return replace(systems, fitted=systems.fitted | run.steps_for(steps))
