"""stack: second-stage systems, which learn from the first stage's out-of-fold predictions."""

from tasks.plan import Plan
from tasks.run import Outputs, Run
from tasks.train import fit_step


def stack(run: Run, done: Outputs) -> Outputs:
    plan = Plan(run, done)
    second = [name for name, each in plan.systems.items() if each.builds_on and not each.harvest_from]
    return run.named_steps([fit_step("stack", plan, name) for name in second])
