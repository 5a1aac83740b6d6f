"""The model registry.

    models/<version>/    a complete model, named by its content
    models/ledger.json   what became of each version
    records/<version>/   its report, and the data that it learnt from and was judged on
    records/*.html       copies of the live and of the latest report
    live                 the live model's folder, relative to the storage folder

Only the replacement of `live` changes what readers load, and it is one atomic step.
"""

import filecmp
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from filelock import FileLock
from pydantic import BaseModel, Field, ValidationError

from nerloom.base.errors import InputError
from nerloom.base.permissions import withhold
from nerloom.gate.reports import Page, Reports
from nerloom.model.folder import (
    LIVE,
    MODEL_FILES,
    RECORD_FILES,
    REPORT,
    TRAINING_TEXT,
    NewerFormat,
    check_format,
    live_version,
    read_manifest,
)
from storage import files
from storage.checkpoints import Checkpoint
from storage.layout import establish

LEDGER_FORMAT = 2
VERSION_LENGTH = 12

Standing = Literal["passed", "held back", "rolled back"]


class Version(BaseModel):
    added: datetime
    system: str
    dev_f1: float | None
    """None if there was no annotated dev data, which format 1 cannot say."""
    standing: Standing = "passed"
    reason: str = ""


class _AnyLedger(BaseModel):
    """What ledgers of every format have in common."""

    format: int = LEDGER_FORMAT


class Ledger(_AnyLedger):
    versions: dict[Annotated[str, Field(pattern="^[0-9a-f]+$")], Version] = {}
    """Oldest first."""
    latest: str | None = None
    """What the most recent run built."""
    best: list[str] = []
    """Once-live versions that no successor has matched. New versions are held to these too."""


def version_of(model: Path) -> str:
    """Made from all that decides how it tags. Stray files, such as .DS_Store, do not count.

    The card quotes dev scores and the training text names its file. They are left out, or a new dev
    file or a renamed export would bring back a rolled-back model under another name.
    """
    manifest = read_manifest(model)
    substance = {
        name: files.input_digest(model / name)
        for name in sorted(manifest["checksums"])
        if name != TRAINING_TEXT
    }
    return files.json_digest([manifest | {"checksums": None}, substance])[:VERSION_LENGTH]


@dataclass(frozen=True)
class Registry:
    """Whoever changes it holds `lock()`."""

    root: Path
    withheld: int = 0
    """The permission bits that its files may not have."""

    @contextmanager
    def lock(self) -> Iterator[None]:
        establish(self.root)
        with FileLock(self.root / "locks" / "registry"):
            yield

    def folder(self, version: str) -> Path:
        return self.root / "models" / version

    def record_folder(self, version: str) -> Path:
        return self.root / "records" / version

    def live(self) -> str | None:
        return live_version(self.root)

    def model(self, version: str) -> Checkpoint | None:
        """None if its files are gone or damaged. A model of a newer format is neither, and raises."""
        try:
            is_whole = (folder := self.folder(version)).is_dir() and version_of(folder) == version
        except NewerFormat:
            raise
        except InputError:
            return None
        return Checkpoint(folder, version, f"version {version}") if is_whole else None

    def record(self, version: str) -> Checkpoint | None:
        """None for a version that an earlier release made."""
        if not all((self.record_folder(version) / name).is_file() for name in RECORD_FILES):
            return None
        return Checkpoint.of_folder(self.record_folder(version), f"the record of {version}")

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
        files.write_atomically(
            self.folder("ledger.json"),
            ledger.model_copy(update={"format": LEDGER_FORMAT}).model_dump_json(indent=1),
        )

    def add(self, model: Path) -> None:
        folder = self.folder(version_of(model))
        with files.drafting(draft := self.folder(files.DRAFT)):
            withhold(draft, self.withheld)
            shutil.copytree(model, draft, dirs_exist_ok=True)
            if not folder.exists():
                files.install_folder(draft, folder)
            # A damaged copy is mended file by file, since the user may have put others beside them.
            for name, path in files.files_in(draft).items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                path.replace(folder / name)

    def lacking(self, version: str, record: Checkpoint) -> list[Path]:
        """The files of a new record that the version's own does not have as they are."""
        same = filecmp.cmpfiles(record.path, self.record_folder(version), RECORD_FILES, shallow=False)[0]
        return [record.path / name for name in RECORD_FILES if name not in same]

    def outdated_reports(self, fresh: Path | None = None) -> list[Page]:
        ledger = self.read()
        return list(
            Reports(self.root / "records", ledger.versions, self.live(), ledger.latest).outdated(fresh)
        )

    def write_reports(self, pages: list[Page]) -> None:
        for path, content, withheld in pages:
            path.parent.mkdir(parents=True, exist_ok=True)
            files.write_atomically(path, content, withheld | self.withheld)

    def keep(self, version: str, paths: list[Path]) -> None:
        (folder := self.record_folder(version)).mkdir(parents=True, exist_ok=True)
        for path in paths:
            files.write_atomically(folder / path.name, path.read_bytes(), self.withheld)

    def keep_private(self, version: str) -> None:
        """The data may have become private since it was recorded."""
        for folder in (self.record_folder(version).parent, self.folder(version)):
            withhold(folder, self.withheld)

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
            passed_over = {ledger.latest}
            with suppress(InputError):  # This is how a damaged `live` is mended.
                passed_over |= {self.live()} & set(names[names.index(version) :])
            for name in set(names) & passed_over:
                ledger.versions[name].standing = "rolled back"
                ledger.versions[name].reason = f"Version {version} was promoted in its place."
            ledger.versions[version].standing = "passed"
            ledger.versions[version].reason = "Promoted by hand."
            ledger.best = [version]
            self.write(ledger)
            self.make_live(version)
            self.write_reports(self.outdated_reports())
        return version

    def prune(self, keep: int) -> int:
        """Remove all but the newest `keep` models and those still needed, and return the bytes freed.

        Their records stay, so a version that was rolled back is still known as such if it is rebuilt.
        """
        with self.lock():
            ledger = self.read()
            needed = {self.live(), ledger.latest, *ledger.best, *list(reversed(ledger.versions))[:keep]}
            return sum(map(self._remove, ledger.versions.keys() - needed))

    def _remove(self, version: str) -> int:
        """Its own files, and then any folders that are left empty."""
        model, record = self.folder(version), self.record_folder(version)
        freed = sum(files.remove(model / name) for name in MODEL_FILES)
        freed += sum(files.remove(record / name) for name in (*RECORD_FILES, REPORT))
        for folder in (model, record):
            with suppress(OSError):
                folder.rmdir()
        return freed

    def _resolve(self, prefix: str) -> str:
        matches = [name for name in self.read().versions if prefix and name.startswith(prefix)]
        if len(matches) != 1:
            problem = "More than one version" if matches else "No version"
            raise InputError(f'{problem} in {self.root} starts with "{prefix}". `nerloom models` lists them.')
        return matches[0]
