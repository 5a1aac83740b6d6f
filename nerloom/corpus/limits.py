"""Limits that stop a small file from taking all the memory. Each is well above what real files need."""

from pathlib import Path

from nerloom.base.errors import InputError

MAX_PACKING_RATIO = 100
FREELY_UNPACKED_BYTES = 32 << 20
MAX_MEMBERS = 200_000
MAX_BLANK_LINES = 2_000_000
"""A spreadsheet may save all of its 1,048,576 rows, however few are filled."""
MAX_COLUMNS = 16_384
MAX_NAME_LIST_CELLS = 50_000_000
MAX_WORKBOOK_BYTES = 2 << 30


def check_unpacked(path: Path | str, unpacked: int, packed: float, free: int = FREELY_UNPACKED_BYTES) -> None:
    if unpacked > max(free, MAX_PACKING_RATIO * packed):
        raise InputError(
            f"{path}: unpacks to more than {MAX_PACKING_RATIO} times its size, as real text does not. "
            "If it is sound, unpack it or save it in another format."
        )
