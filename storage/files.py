"""Digests of files, and writes that a crash cannot leave half done."""

import errno
import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

DRAFT = ".nerloom-draft"
_FULL_DISK_BYTES = 100_000


def stamp(path: Path) -> str:
    """Changes whenever the file is written to: a program can set mtime back, but not ctime."""
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def file_digest(path: Path, size: int | None = None) -> str:
    """Of the whole file, or of its first `size` bytes."""
    digest, left = hashlib.sha256(), path.stat().st_size if size is None else size
    with path.open("rb") as file:
        while block := file.read(min(left, 1 << 18)):
            digest.update(block)
            left -= len(block)
    return digest.hexdigest()


def input_digest(path: Path) -> str:
    """`file_digest`, read once for all the steps that share a file, unless it changes meanwhile."""
    return _digest_at(path.absolute(), stamp(path))


@lru_cache(maxsize=65536)
def _digest_at(path: Path, _stamp: str) -> str:
    return file_digest(path)


def json_digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def files_in(folder: Path) -> dict[str, Path]:
    """Every file under `folder`, in order, by its relative name."""
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return dict(sorted(paths.items()))


def file_digests(folder: Path) -> dict[str, str]:
    return {name: file_digest(path) for name, path in files_in(folder).items()}


def folder_digest(digests: Mapping[str, str]) -> str:
    return json_digest(sorted(digests.items()))


def remove(path: Path) -> int:
    """Delete a file or a folder, if it is there, and return the bytes that it held."""
    if path.is_dir():
        size = sum(file.stat().st_size for file in files_in(path).values())
        shutil.rmtree(path)
    else:
        size = path.stat().st_size if path.exists() else 0
        path.unlink(missing_ok=True)
    return size


@contextmanager
def drafting(folder: Path) -> Iterator[None]:
    """Makes `folder` anew, and removes it afterwards unless it was installed."""
    remove(folder)
    folder.mkdir(parents=True)
    try:
        yield
    except Exception as error:
        # Polars and NumPy each report a full disk in their own obscure way.
        if shutil.disk_usage(folder.parent).free < _FULL_DISK_BYTES:
            raise OSError(
                errno.ENOSPC, "The disk is full. `nerloom prune` may make room", str(folder)
            ) from error
        raise
    finally:
        remove(folder)


def check_arrays(folder: Path) -> None:
    """`numpy.save` says nothing if its last bytes do not fit on the disk, and a digest would not tell."""
    for path in folder.rglob("*.npy"):
        try:
            np.load(path, mmap_mode="r")
        except ValueError, EOFError:
            raise OSError(
                errno.EIO, "The file was written only in part. Is the disk full?", str(path)
            ) from None


def install_folder(draft: Path, target: Path) -> None:
    """Rename `draft` to `target`, once its bytes are on the disk and so survive a power cut."""
    for path in files_in(draft).values():
        _flush(path)
    remove(target)
    draft.rename(target)


def write_atomically(path: Path, content: str | bytes, withheld: int = 0) -> None:
    """Readers see the old content or the new, whatever happens to this process or the disk."""
    draft = path.with_name(f".{path.name}.{uuid4().hex}")
    try:
        draft.touch(0o666 & ~withheld)
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        _flush(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file)
