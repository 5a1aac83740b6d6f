"""Where a command's results go: standard output, or a file that is replaced only on success."""

import gzip
import io
import os
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TextIO

from nerloom.base.errors import InputError
from nerloom.base.permissions import withheld_by

_STANDARD = Path("-")
_STDIN, _STDOUT, _STDERR = range(3)
_DESCRIPTORS = "/dev/fd", "/proc"


@contextmanager
def open_output(path: Path | None, inputs: Sequence[Path] = ()) -> Iterator[TextIO]:
    """It gets UTF-8 and line feeds. No input can be the output, under any name."""
    path = None if path == _STANDARD else path
    if _file_at(path or _STDOUT) in {_file_at(_STDIN if each == _STANDARD else each) for each in inputs} - {
        None
    }:
        raise InputError(
            f"{path or 'standard output'}: the output would replace an input. Choose another path."
        )
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="\n")
        yield sys.stdout
        return
    try:
        with path.open("ab") if _is_stream(path) else _replacing(path, inputs) as file:
            # Without a name or a time in the header, the same text gives the same bytes.
            binary = gzip.GzipFile("", "wb", fileobj=file, mtime=0) if path.suffix.lower() == ".gz" else file
            with io.TextIOWrapper(binary, encoding="utf-8", newline="\n") as stream:
                yield stream
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot write the file ({error.strerror}). Choose another path.") from error


def _file_at(place: Path | int) -> tuple[int, int] | None:
    """What tells an ordinary file from all others, given its path or an open descriptor."""
    with suppress(OSError):
        status = os.fstat(place) if isinstance(place, int) else place.stat()
        return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
    return None


def _is_stream(path: Path) -> bool:
    """A device, a pipe, or a file that the shell has opened for us, such as the log behind /dev/stdout."""
    if not (file := _file_at(path)):
        return path.exists()
    return file in map(_file_at, (_STDOUT, _STDERR)) or any(
        map(path.parent.resolve().is_relative_to, _DESCRIPTORS)
    )


@contextmanager
def _replacing(path: Path, inputs: Sequence[Path]) -> Iterator[BinaryIO]:
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        draft.touch(0o666 & ~withheld_by(inputs, target))
        if target.exists():
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        with draft.open("wb") as file:
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
