"""Making columns."""

from pathlib import Path

from nerloom.features.table_files import save_columns
from tasks.steps.tables import TableFiles


def make_columns(folder: Path, table: TableFiles, columns: list[str]) -> None:
    tokens = table.open()
    save_columns({column: tokens[column] for column in columns}, folder)
