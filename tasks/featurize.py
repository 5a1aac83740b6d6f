"""featurize: the columns that the systems read and that no earlier stage has stored."""

from pathlib import Path

from nerloom.features.catalogue import DENSE_FAMILIES, FROM_RAW_TEXT, SELF_CONTAINED
from nerloom.features.table_files import save_columns
from nerloom.features.templates import family
from tasks.plan import Plan
from tasks.run import Outputs, Run, Step
from tasks.tables import TableFiles


def featurize(run: Run, done: Outputs) -> Outputs:
    plan = Plan(run, done)
    families = {*SELF_CONTAINED, *FROM_RAW_TEXT} - set(DENSE_FAMILIES)
    needs = {column for name in plan.systems for column in plan.untuned_spec(name).needs}
    columns = sorted(column for column in needs if family(column) in families)
    parts = plan.parts_making(columns)
    return run.named_steps(
        [
            Step(
                f"featurize/{split}", make_columns, table=plan.table(split).with_parts(parts), columns=columns
            )
            for split in plan.splits
        ]
    )


def make_columns(folder: Path, table: TableFiles, columns: list[str]) -> None:
    tokens = table.open()
    save_columns({column: tokens[column] for column in columns}, folder)
