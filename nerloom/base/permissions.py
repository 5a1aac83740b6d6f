"""What is made from a user's files is kept as private as they are."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path


def withheld_by(files: Iterable[Path], destination: Path) -> int:
    """The permission bits of whoever cannot read some file, to take from what is written at `destination`."""
    withheld, shared = 0, set(destination.resolve().parents)
    paths = {file.resolve() for file in files if file.is_file()} if os.name == "posix" else set()
    for path in paths | {folder for file in paths for folder in file.parents if folder not in shared}:
        status = path.stat()
        by_group, by_others = (stat.S_IXGRP, stat.S_IXOTH) if path.is_dir() else (stat.S_IRGRP, stat.S_IROTH)
        if not status.st_mode & by_others:
            is_shared = status.st_mode & by_group and status.st_gid == _group_at(destination)
            withheld |= stat.S_IRWXO if is_shared else stat.S_IRWXO | stat.S_IRWXG
    return withheld


def withhold(path: Path, bits: int) -> None:
    """From a file, or from a folder and all in it. The folder comes last, so it shows that all is done."""
    if bits and path.exists() and path.stat().st_mode & bits:
        for each in (*(path.rglob("*") if path.is_dir() else ()), path):
            each.chmod(stat.S_IMODE(each.stat().st_mode) & ~bits)


def _group_at(destination: Path) -> int:
    """The group that new files there will belong to."""
    status = next(
        folder for folder in (destination, *destination.resolve().parents) if folder.is_dir()
    ).stat()
    return status.st_gid if status.st_mode & stat.S_ISGID else os.getegid()
