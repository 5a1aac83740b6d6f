"""tune: choose settings by iterative deepening, for each system that has a grid."""

from dataclasses import dataclass, field, replace

from nerloom.config.plan import Plan
from nerloom.features.catalogue import family_of
from nerloom.system import SystemSpec
from storage.checkpoints import Checkpoint
from storage.steps import Step
from tasks.featurize import Featurized, parts_making
from tasks.running.run import Run
from tasks.running.stage import task
from tasks.steps.tables import TableFiles
from tasks.steps.train import OutOfFold
from tasks.steps.tune import search


@dataclass(frozen=True)
class Systems:
    """The systems as far as they are known. `train`, `stack` and `retrain` each add some."""

    features: Featurized
    plan: Plan
    tunings: dict[str, Checkpoint] = field(default_factory=dict)
    fitted: dict[str, Checkpoint] = field(default_factory=dict)
    out_of_fold: dict[str, OutOfFold] = field(default_factory=dict)

    def table_for(self, spec: SystemSpec) -> TableFiles:
        """The training table, with all that a system needs to learn from it."""
        bases = [self.out_of_fold[name] for name in self.plan.configured[spec.name].builds_on]
        dense = self.parts_making([column for column in spec.needs if family_of(column).dense])
        table = self.features.tables["train"].with_columns(*(base.columns for base in bases))
        return replace(table, bases=tuple(base.spec for base in bases), parts=tuple(dense))

    def parts_making(self, columns: list[str]) -> list[Checkpoint]:
        return parts_making(columns, [*self.features.parts, *self.fitted.values()])

    def parts_of(self, *names: str) -> list[Checkpoint]:
        """All that these fitted systems need in order to tag text, ending with the last of them."""
        return self.parts_making([f"tag:{name}" for name in names])


@task
def tune(run: Run, features: Featurized) -> Systems:
    plan, untuned, steps = features.plan, Systems(features, features.plan), {}
    for name, system in plan.systems.items():
        if system.tuned_as == name:
            grid = plan.config.tune.grids[name]
            spec = plan.untuned_spec(name).within(None if "window" in grid else system.window)
            # A list of pairs, because the order of the grid breaks ties and so belongs in the key.
            steps[name] = Step(
                f"tune/{name}", search, table=untuned.table_for(spec), spec=spec, grid=list(grid.items())
            )
    tunings = run.steps_for(steps)
    chosen = {name: tuning.json("best.json") for name, tuning in tunings.items()}
    return Systems(features, replace(plan, tuned=chosen), tunings)
