"""Zip archives, read in place. A member's path is the archive's, as if that were a folder."""

import zipfile
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from nerloom.base.errors import InputError
from nerloom.corpus.limits import MAX_MEMBERS, check_unpacked


class Archive(NamedTuple):
    file: zipfile.ZipFile
    members: dict[Path, zipfile.ZipInfo]


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def archive_around(path: Path) -> Archive | None:
    """The archive that a path leads into."""
    return next((open_archive(parent) for parent in path.parents if is_archive(parent)), None)


def open_archive(path: Path) -> Archive:
    status = path.stat()
    return _opened(path, status.st_size, (status.st_ino, status.st_ctime_ns))


@lru_cache(1)
def _opened(path: Path, size: int, version: object) -> Archive:
    """Kept open, since listing the members again for each of them would take quadratic time."""
    try:
        file = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise InputError(f"{path}: not a zip archive that can be read ({error}). Copy it again.") from error
    entries = [entry for entry in file.infolist() if not entry.filename.endswith(("/", "\\"))]
    if len(entries) > MAX_MEMBERS:
        raise InputError(f"{path}: more than {MAX_MEMBERS:,} files. Unpack it, and name the folder.")
    check_unpacked(path, sum(entry.file_size for entry in entries), size)
    members = {}
    for entry in entries:
        # Whatever a member calls itself, its path stays inside the archive.
        parts = [part for part in entry.filename.replace("\\", "/").split("/") if part not in ("", ".", "..")]
        member = Path("/".join([str(path), *parts]))
        if problem := _problem(entry, member, taken=member in members or not parts):
            raise InputError(f"{member}: {problem}. Unpack the archive, and name the folder.")
        members[member] = entry
    return Archive(file, members)


def _problem(entry: zipfile.ZipInfo, member: Path, taken: bool) -> str | None:
    if taken:
        return "the file has no name of its own"
    if entry.flag_bits & 1:
        return "the file needs a password"
    # Python unpacks the other methods with no bound on memory.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "the file is packed by another method than Deflate"
    return "archives within archives are not read" if member.suffix.lower() == ".zip" else None
