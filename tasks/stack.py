"""stack: second-stage systems, which learn from the first stage's out-of-fold predictions."""

from dataclasses import replace

from tasks.running.run import Run
from tasks.running.stage import task
from tasks.train import fit_step
from tasks.tune import Systems


@task
def stack(run: Run, first: Systems) -> Systems:
    second = [name for name, each in first.plan.systems.items() if each.builds_on and not each.harvest_from]
    fitted = run.steps_for({name: fit_step("stack", first, name) for name in second})
    return replace(first, fitted=first.fitted | fitted)
