"""featurize: the columns that the systems read and that no earlier stage has stored."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from nerloom.config.plan import Plan
from nerloom.features.catalogue import family_of
from nerloom.model.parts import DESCRIPTION
from storage.checkpoints import Checkpoint
from storage.steps import Step
from tasks.embed import Embedded
from tasks.gazetteer import Matched
from tasks.running.run import Run
from tasks.running.stage import task
from tasks.segment import Segmented
from tasks.steps.featurize import make_columns
from tasks.steps.tables import TableFiles


@dataclass(frozen=True)
class Featurized:
    plan: Plan
    tables: dict[str, TableFiles]
    """By split, with every stored column."""
    parts: list[Checkpoint]
    tokens: Segmented
    names: Matched
    vectors: Embedded


@task
def featurize(run: Run, tokens: Segmented, names: Matched, vectors: Embedded) -> Featurized:
    parts = [*tokens.guessers.values(), *names.parts, *vectors.parts]
    learnt = tuple(column for part in parts for column in part.json(DESCRIPTION)["columns"])
    plan = replace(tokens.corpus.plan, learnt_columns=learnt)
    needs = {column for name in plan.systems for column in plan.untuned_spec(name).needs}
    columns = sorted(column for column in needs if family_of(column).stage == "featurize")
    tables = {
        split: table.with_columns(names.columns.get(split), vectors.columns.get(split))
        for split, table in tokens.tables.items()
    }
    makers = tuple(parts_making(columns, parts))
    made = run.steps_for(
        {
            split: Step(
                f"featurize/{split}", make_columns, table=replace(table, parts=makers), columns=columns
            )
            for split, table in tables.items()
        }
    )
    tables = {split: table.with_columns(made[split]) for split, table in tables.items()}
    return Featurized(plan, tables, parts, tokens, names, vectors)


def parts_making(columns: Iterable[str], parts: list[Checkpoint]) -> list[Checkpoint]:
    """Those that make these columns, each after those that it needs in turn."""
    descriptions = {part: part.json(DESCRIPTION) for part in parts}
    makers = {column: part for part, about in descriptions.items() for column in about["columns"]}

    def making(wanted: Iterable[str]) -> list[Checkpoint]:
        direct = dict.fromkeys(makers[column] for column in wanted if column in makers)
        return [each for part in direct for each in (*making(descriptions[part]["needs"]), part)]

    return list(dict.fromkeys(making(columns)))
