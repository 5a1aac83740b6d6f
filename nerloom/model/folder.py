"""A model on disk: model.json, a model card, and a folder for each part."""

import json
import re
import shutil
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from nerloom.base.arrays import Keys
from nerloom.base.errors import InputError

FORMAT = 2
MANIFEST, CARD, PARTS, TRAINED_ON = "model.json", "README.md", "parts", "trained_pieces.npy"
FORMAT_1_TRAINED_ON = "trained_on.npy"
TRAINING_TEXT = "training_text.parquet"
"""Only in a model that decides by memory, which quotes it as its evidence."""
MODEL_FILES = PARTS, TRAINED_ON, FORMAT_1_TRAINED_ON, TRAINING_TEXT, CARD, MANIFEST
RECORD_FILES, REPORT = ("train.parquet", "dev.parquet", "record.json"), "report.html"
"""What a store keeps with each version, outside the model."""
LIVE = "live"
"""In a storage folder, the file that names the live model's folder."""


class NewerFormat(InputError):
    """A later release wrote it. It is not damaged, so nothing may replace it unasked."""


def check_format(path: Path, kind: str, found: int, known: int) -> None:
    if found > known:
        raise NewerFormat(
            f"{path}: this {kind} has format {found}, and this nerloom reads formats up to {known}. "
            "Upgrade nerloom."
        )


def write_model(folder: Path, parts: Mapping[str, Path], trained_on: Keys, card: str, **details: Any) -> None:
    for name, source in parts.items():
        shutil.copytree(source, folder / PARTS / name, copy_function=shutil.copyfile)
    np.save(folder / TRAINED_ON, trained_on)
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    checksums = {path.relative_to(folder).as_posix(): _checksum(path) for path in files}
    manifest = {"format": FORMAT, **details, "parts": list(parts), "checksums": checksums}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1))
    (folder / CARD).write_text(card, encoding="utf-8")


def live_version(storage: Path) -> str | None:
    if not (pointer := storage / LIVE).is_file():
        return None
    if not (named := re.fullmatch(rb"models/([0-9a-f]+)", pointer.read_bytes().strip())):
        raise InputError(
            f"{pointer}: this file should name the live model, but is damaged. "
            "Choose a version from `nerloom models`, and make it live with `nerloom promote`."
        )
    return named[1].decode()


def find_model(path: Path) -> Path:
    """`path` if it is a model folder, or the live model if it is a storage folder."""
    if version := live_version(path):
        path = path / "models" / version
    if not (path / MANIFEST).is_file():
        problem = "there is no model here" if path.exists() else "no such folder"
        remedy = "Name a model folder, or the storage folder of a finished `nerloom run`, such as .nerloom."
        raise InputError(f"{path}: {problem}. {remedy}")
    return path


def read_manifest(folder: Path) -> dict[str, Any]:
    """The model's details, once its files are known to be whole."""
    with as_damage(folder / MANIFEST):
        manifest = json.loads((folder / MANIFEST).read_bytes())
        check_format(folder, "model", manifest["format"], FORMAT)
        checksums = dict(manifest["checksums"])
    for name, checksum in checksums.items():
        if not (folder / name).is_file() or _checksum(folder / name) != checksum:
            raise _damaged(folder / name)
    return manifest


@contextmanager
def as_damage(path: Path) -> Iterator[None]:
    """While a file's content is put to use: anything that is missing from it, or of the wrong kind."""
    try:
        yield
    except InputError:
        raise
    except (FileNotFoundError, LookupError, TypeError, ValueError) as error:
        raise _damaged(path) from error


def _damaged(path: Path) -> InputError:
    return InputError(f"{path}: this file of the model is missing or damaged. Copy or train the model again.")


def _checksum(path: Path) -> int:
    return zlib.crc32(path.read_bytes())
