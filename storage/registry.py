"""The model registry.

    models/<version>/    a complete model, named by its content
    models/ledger.json   what became of each version
    live                 the live model's folder, relative to the storage folder

Only the replacement of `live` changes what readers load, and it is one atomic step.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from nerloom.base.errors import InputError
from nerloom.model.folder import CARD, LIVE, MANIFEST, TRAINING_TEXT, NewerFormat, check_format, read_manifest
from storage import files
from storage.checkpoints import Checkpoint

LEDGER_FORMAT = 1
VERSION_LENGTH = 12

Standing = Literal["passed", "held back", "rolled back"]


class Version(BaseModel):
    added: datetime
    system: str
    dev_f1: float
    standing: Standing = "passed"
    reason: str = ""


class _AnyLedger(BaseModel):
    """What ledgers of every format have in common."""

    format: int = LEDGER_FORMAT


class Ledger(_AnyLedger):
    versions: dict[str, Version] = {}
    """Oldest first."""
    latest: str | None = None
    """What the most recent run built."""
    best: list[str] = []
    """Once-live versions that no successor has matched. New versions are held to these too."""


def version_of(model: Checkpoint) -> str:
    """Made from all that decides how it tags.

    The card quotes dev scores and the training text names its file. They are left out, or a new dev
    file or a renamed export would bring back a rolled-back model under another name.
    """
    details = read_manifest(model.path) | {"checksums": None}
    substance = {
        name: digest for name, digest in model.digests.items() if name not in (MANIFEST, CARD, TRAINING_TEXT)
    }
    return files.json_digest([details, substance])[:VERSION_LENGTH]


@dataclass(frozen=True)
class Registry:
    """Whoever changes it holds `lock()`."""

    root: Path

    @contextmanager
    def lock(self) -> Iterator[None]:
        with FileLock(self.root / "locks" / "registry"):
            yield

    def folder(self, version: str) -> Path:
        return self.root / "models" / version

    def live(self) -> str | None:
        pointer = self.root / LIVE
        return (Path(pointer.read_text(encoding="utf-8").strip()).name or None) if pointer.exists() else None

    def model(self, version: str) -> Checkpoint | None:
        """None if its files are gone or damaged. A model of a newer format is neither, and raises."""
        model = Checkpoint.of_folder(self.folder(version), f"version {version}")
        try:
            return model if MANIFEST in model.digests and version_of(model) == version else None
        except NewerFormat:
            raise
        except InputError:
            return None

    def read(self) -> Ledger:
        path = self.folder("ledger.json")
        if not path.exists():
            return Ledger()
        text = path.read_bytes()
        try:
            check_format(path, "ledger", _AnyLedger.model_validate_json(text).format, LEDGER_FORMAT)
            return Ledger.model_validate_json(text)
        except ValidationError:
            raise InputError(
                f"{path} is damaged. Restore it, or delete it to forget which versions were rolled back."
            ) from None

    def write(self, ledger: Ledger) -> None:
        files.write_atomically(self.folder("ledger.json"), ledger.model_dump_json(indent=1))

    def add(self, model: Checkpoint) -> None:
        with files.drafting(draft := self.folder("draft")):
            shutil.copytree(model.path, draft, dirs_exist_ok=True)
            files.install_folder(draft, self.folder(version_of(model)))

    def make_live(self, version: str) -> None:
        files.write_atomically(self.root / LIVE, f"models/{version}\n")

    def promote(self, prefix: str) -> str:
        """Make a version live, whatever its scores, and return its whole name."""
        version = self._resolve(prefix)
        with self.lock():
            if not self.model(version):
                raise InputError(f"The files of version {version} were pruned or damaged. Choose another.")
            ledger = self.read()
            names = list(ledger.versions)
            # The latest is what the next run would build, so it must not undo this choice either.
            passed_over = {ledger.latest} | ({self.live()} & set(names[names.index(version) :]))
            for name in set(names) & passed_over:
                ledger.versions[name].standing = "rolled back"
                ledger.versions[name].reason = f"Version {version} was promoted in its place."
            ledger.versions[version].standing = "passed"
            ledger.versions[version].reason = "Promoted by hand."
            ledger.best = [version]
            self.write(ledger)
            self.make_live(version)
        return version

    def prune(self, keep: int) -> int:
        """Remove all but the newest `keep` models and those still needed, and return the bytes freed.

        Their records stay, so a version that was rolled back is still known as such if it is rebuilt.
        """
        with self.lock():
            ledger = self.read()
            needed = {self.live(), ledger.latest, *ledger.best, *list(reversed(ledger.versions))[:keep]}
            folders = [path for path in self.root.glob("models/*") if path.is_dir()]
            return sum(files.remove(folder) for folder in folders if folder.name not in needed)

    def _resolve(self, prefix: str) -> str:
        matches = [name for name in self.read().versions if prefix and name.startswith(prefix)]
        if len(matches) != 1:
            problem = "More than one version" if matches else "No version"
            raise InputError(f'{problem} in {self.root} starts with "{prefix}". `nerloom models` lists them.')
        return matches[0]
