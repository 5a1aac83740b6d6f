"""A workbook's cells, read in a process of its own whose memory is capped.

The reader allocates the whole rectangle up to the farthest cell, and a copy of a shared string for each
use, so a file of a few kilobytes can ask for gigabytes. It aborts when it does not get them.
"""

import io
import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Any


class UnreadableWorkbook(Exception):
    """Holds the reader's complaint, or nothing if the reader ran out of memory."""


def workbook_rows(data: bytes, most_bytes: int) -> Iterator[tuple[str, int, list[Any]]]:
    """The title, number and cells of each row that holds anything, in the visible sheets."""
    command, pipe = [sys.executable, "-P", __file__, str(most_bytes)], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as reader:
        assert reader.stdin and reader.stdout
        with suppress(BrokenPipeError), reader.stdin:
            reader.stdin.write(data)
        for line in reader.stdout:
            if line.endswith(b"\n"):
                if isinstance(row := json.loads(line, object_hook=_moment), str):
                    raise UnreadableWorkbook(row)
                yield row
    if reader.returncode:
        raise UnreadableWorkbook


def _rows(data: bytes) -> Iterator[object]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for title in [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]:
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            for number, row in enumerate(sheet.iter_rows() if sheet.start else (), 1):
                if row.count("") < len(row):
                    yield title, number, [None] * (sheet.total_width + 1 - len(row)) + list(map(_value, row))
    except MemoryError:
        raise
    except BaseException as error:  # A panic in Rust is no Exception.
        if "limit exceeded" in str(error):
            raise MemoryError from error
        yield str(error)


def _value(cell: Any) -> object:
    """As JSON can carry it. Excel holds every number as a float."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return int(cell)
    if isinstance(cell, timedelta):
        return {"timedelta": cell.total_seconds()}
    if isinstance(cell, date | time):
        return {type(cell).__name__: cell.isoformat()}
    return None if cell == "" else cell


def _moment(carried: dict[str, Any]) -> object:
    [(kind, value)] = carried.items()
    if kind == "timedelta":
        return timedelta(seconds=value)
    return {"date": date, "datetime": datetime, "time": time}[kind].fromisoformat(value)  # type: ignore[attr-defined]


if __name__ == "__main__":
    # Windows has no such cap, and where there is a lower one already it stays.
    with suppress(ImportError, ValueError):
        import resource

        limits = [each for each in resource.getrlimit(resource.RLIMIT_DATA) if each != resource.RLIM_INFINITY]
        resource.setrlimit(resource.RLIMIT_DATA, (min([int(sys.argv[1]), *limits]),) * 2)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    sys.stdout.writelines(json.dumps(row) + "\n" for row in _rows(sys.stdin.buffer.read()))
