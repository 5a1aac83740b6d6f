"""train: first-stage systems, and what each makes of training text that it has not seen."""

from dataclasses import replace

from storage.steps import Step
from tasks.running.run import Run
from tasks.running.stage import task
from tasks.steps.train import OutOfFold, fit, gather, guess_fold
from tasks.tune import Systems


@task
def train(run: Run, tuned: Systems) -> Systems:
    plan = tuned.plan
    first = [name for name, each in plan.systems.items() if not each.builds_on and not each.harvest_from]
    bases = {
        name: plan.spec(name) for name in first if any(name in it.builds_on for it in plan.systems.values())
    }
    fits = {name: fit_step("train", tuned, name) for name in first}
    folds = {
        name: [
            Step(
                f"train/{name}/fold-{fold + 1}",
                guess_fold,
                table=tuned.table_for(spec),
                spec=spec,
                folds=plan.folds,
                fold=fold,
            )
            for fold in range(plan.folds.count)
        ]
        for name, spec in bases.items()
    }
    steps = [*fits.values(), *(step for some in folds.values() for step in some)]
    made = run.steps_for({step: step for step in steps}, spread=True)
    out_of_fold = {}
    for name, spec in bases.items():
        guesses = [made[step] for step in folds[name]]
        columns = run.step(Step(f"train/{name}/out-of-fold", gather, folds=guesses, spec=spec))
        out_of_fold[name] = OutOfFold(spec, guesses, columns)
    return replace(tuned, fitted={name: made[step] for name, step in fits.items()}, out_of_fold=out_of_fold)


def fit_step(stage: str, systems: Systems, name: str) -> Step:
    spec = systems.plan.spec(name)
    return Step(f"{stage}/{name}", fit, table=systems.table_for(spec), spec=spec)
