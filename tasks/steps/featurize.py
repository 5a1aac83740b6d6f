"""Making columns."""

from pathlib import Path

from nerloom.features.table_files import save_columns
from tasks.steps.tables import TableFiles


def make_columns(folder: Path, table: TableFiles, columns: list[str]) -> None:
    save_columns(table.open(), columns, folder)
