"""Finding input files, and turning their bytes into text."""

import codecs
import glob
import gzip
import math
import re
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import webencodings

from nerloom.base.errors import InputError
from nerloom.corpus.archives import archive_around, is_archive, open_archive
from nerloom.corpus.limits import MAX_BLANK_LINES, check_unpacked

STANDARD_INPUT = Path("-")
_BLOCK_BYTES = 1 << 20
_GAPS = re.compile(r'[\s,;|"]+')
_LITTER = re.compile(
    r"\..*|~\$.*|.*~|__MACOSX|__pycache__|thumbs\.db|desktop\.ini|icon\r"
    r"|(annotation|visual|tools|kb_shortcuts)\.conf",
    re.IGNORECASE,
)
_README = re.compile(r"(readme|licen[cs]e)(\.\w+)?", re.IGNORECASE)


def find_files(patterns: Iterable[str | Path], *, readmes: bool = False) -> list[Path]:
    """Every file that will be read for these files, folders and globs, each pattern's in sorted order.

    Beside a corpus a README or licence is no data. Among texts to be tagged it is, which `readmes` says.
    """
    files = [file for pattern in patterns for file in _matches(Path(pattern), readmes)]
    return list(dict.fromkeys(each for file in files for each in (file, *_brat_text(file))))


def _matches(pattern: Path, readmes: bool) -> list[Path]:
    if pattern == STANDARD_INPUT or (pattern.exists() and not pattern.is_dir()):
        return [pattern]
    if pattern.is_dir():
        if files := _files_under(pattern, readmes):
            return files
        raise InputError(f"{pattern}: the folder has no files to read. Add some, or name another.")
    # A folder that exists is meant literally, even if it is called "run [2]".
    root = next((folder for folder in pattern.parents if folder.is_dir()), Path())
    names = glob.glob(str(pattern.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    found = [root / name for name in sorted(names)]
    if files := [file for path in found for file in _files_at(path, readmes)]:
        return files
    raise InputError(f"{pattern}: no such file or folder. Check the path.")


def _files_under(folder: Path, readmes: bool) -> list[Path]:
    try:
        return [file for path in sorted(folder.iterdir()) for file in _files_at(path, readmes)]
    except OSError as error:
        raise InputError(f"{folder}: cannot list the folder ({error.strerror}).") from error


def _files_at(path: Path, readmes: bool) -> list[Path]:
    if _is_skipped(path.name, readmes):
        return []
    return _files_under(path, readmes) if path.is_dir() else [path]


def _is_skipped(name: str, readmes: bool) -> bool:
    return bool(_LITTER.fullmatch(name) or (not readmes and _README.fullmatch(name)))


def with_members(paths: Iterable[Path], *, readmes: bool = False) -> list[Path]:
    """The paths, with each zip archive replaced by the files in it."""
    return [each for path in paths for each in (_members(path, readmes) if is_archive(path) else [path])]


def _members(archive: Path, readmes: bool) -> list[Path]:
    inside = len(archive.parts)
    members = sorted(open_archive(archive).members)
    if files := [path for path in members if not any(_is_skipped(n, readmes) for n in path.parts[inside:])]:
        return files
    raise InputError(f"{archive}: the archive has no files to read. Add some, or name another.")


def _brat_text(path: Path) -> list[Path]:
    return [text_of_annotations(path)] if suffix_of(path) == ".ann" else []


def text_of_annotations(path: Path) -> Path:
    """The text file that a brat .ann file annotates."""
    archive = archive_around(path)
    for suffix in (".txt", ".txt.gz", ".TXT"):
        text = path.with_name(stem_of(path) + suffix)
        if text in archive.members if archive else text.is_file():
            return text
    raise InputError(f"{path}: brat annotations need their text. Put {stem_of(path)}.txt beside them.")


def _without_gz(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def suffix_of(path: Path) -> str:
    """The extension in lower case, ignoring .gz."""
    return _without_gz(path).suffix.lower()


def stem_of(path: Path) -> str:
    return _without_gz(path).stem


def byte_blocks(path: Path) -> Iterator[bytes]:
    """A file's bytes, unzipped. A pipe gives what it has, so that a line is answered as it arrives."""
    archive = archive_around(path)
    member = archive.members.get(path) if archive else None
    opened: Any
    try:
        if archive and member:
            opened = archive.file.open(member)
        else:
            opened = nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb")
        with opened as stream:
            if path.suffix.lower() != ".gz":
                yield from iter(lambda: (stream.read if member else stream.read1)(_BLOCK_BYTES), b"")
                return
            unpacked = gzip.GzipFile(fileobj=stream)
            while block := unpacked.read(_BLOCK_BYTES):
                if member:
                    check_unpacked(path, unpacked.tell(), member.compress_size, free=0)
                else:
                    check_unpacked(path, unpacked.tell(), stream.tell() if stream.seekable() else math.inf)
                yield block
    except (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error, NotImplementedError) as error:
        kind = "zip" if member else "gzip"
        raise InputError(f"{path}: not a whole {kind} file ({error}). Copy or compress it again.") from error
    except OSError as error:
        raise InputError(f"{path}: cannot read the file ({error.strerror}). Check the path.") from error


def text_blocks(path: Path, encoding: str) -> Iterator[str]:
    """A file's text with its line ends untouched: by its byte-order mark, else strictly in `encoding`."""
    remedy = "Save it as UTF-8, or set `encoding` (--encoding), for example to windows-1252 or gb18030."
    line, blank = 1, 0
    try:
        for block in webencodings.iter_decode(byte_blocks(path), _codec(encoding), errors="strict")[0]:
            if "\0" in block:
                line += block.count("\n", 0, block.index("\0"))
                raise InputError(f"{path}:{line}: a zero byte, so this is not {encoding} text. {remedy}")
            line += block.count("\n")
            if (blank := blank + _blank_lines(block)) > MAX_BLANK_LINES:
                raise InputError(f"{path}: more than {MAX_BLANK_LINES:,} blank lines or rows. Remove them.")
            yield block
    except UnicodeDecodeError as error:
        line += error.object[: error.start].count(b"\n")
        raise InputError(f"{path}:{line}: these bytes are not {encoding} text. {remedy}") from error


def _blank_lines(block: str) -> int:
    """The lines of a block whose start is nearly all empty rows, and otherwise none."""
    start = block[:1000]
    end = "\n" if "\n" in start else "\r"
    return block.count(end) if 4 * len(_GAPS.sub("", start)) < start.count(end) else 0


def _codec(name: str) -> webencodings.Encoding:
    """The encoding that the web or Python knows by this name."""
    if known := webencodings.lookup(name):
        return known
    try:
        "a".encode(name)  # Refuses codecs such as "hex", which `codecs.lookup` would accept.
    except (LookupError, ValueError) as error:
        raise InputError(f'"{name}" is not an encoding. Try utf-8, windows-1252 or gb18030.') from error
    return webencodings.Encoding(name, codecs.lookup(name))


def first_lines(head: str) -> list[str]:
    """Enough lines to recognise a format by."""
    return split_lines(head[:50_000])[:300]


def split_lines(text: str) -> list[str]:
    """Lines as any system ends them. `str.splitlines` would also cut at characters that texts contain."""
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    # Joining files leaves byte-order marks at line starts, and DOS ends a file with Ctrl-Z.
    lines = text.replace("\n\ufeff", "\n").removeprefix("\ufeff").removesuffix("\x1a").split("\n")
    if not lines[-1]:
        lines.pop()
    return lines
