"""The checkpoint store.

    checkpoints/<step>/<key>.json   the manifest: what the key was made of, and what was built
    checkpoints/<step>/<digest>/    the files, named by their content
    locks/<step>                    an OS lock, which dies with the process that holds it

The manifest is written last, so a checkpoint exists whole or not at all.
"""

import json
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import FileLock

from nerloom.base.errors import InputError
from nerloom.base.permissions import withhold
from storage import files
from storage.layout import establish

NAME_LENGTH = 20
"""The hexadecimal digits of a key or a digest that go into a file name."""


@dataclass(frozen=True)
class Checkpoint:
    """A reference to what a step built."""

    path: Path
    digest: str
    step: str = ""
    seconds: float = 0.0
    digests: dict[str, str] = field(default_factory=dict, compare=False, repr=False)
    """Of each of its files."""

    @classmethod
    def of_folder(cls, folder: Path, step: str = "") -> Checkpoint:
        """For a folder that no step built. All its files are read."""
        digests = files.file_digests(folder)
        return cls(folder, files.folder_digest(digests), step, digests=digests)

    def folder(self, name: str, step: str) -> Checkpoint:
        """One of its folders, as if `step` had made just that."""
        inside = (file for file in self.digests if file.startswith(f"{name}/"))
        digests = {file.removeprefix(f"{name}/"): self.digests[file] for file in inside}
        return Checkpoint(self.path / name, files.folder_digest(digests), step, digests=digests)

    def file(self, name: str) -> Checkpoint:
        """One of its files, for a step that should not rerun when the others change."""
        return Checkpoint(self.path / name, self.digests[name], self.step)

    def json(self, name: str) -> Any:
        return json.loads((self.path / name).read_bytes())


@dataclass(frozen=True)
class InputFile:
    """A user's file, as the argument of a step: keyed by its name and bytes, wherever it lies."""

    path: Path

    def digest(self) -> str:
        if not self.path.is_file():
            raise InputError(
                f"{self.path}: not a file, so it could not be read again to resume. Save it as one."
            )
        try:
            return files.input_digest(self.path)
        except PermissionError:
            raise InputError(f"{self.path}: you may not read this file. Change its permissions.") from None


@dataclass(frozen=True)
class Manifest:
    step: str
    ingredients: dict[str, Any]
    """What the key was made of."""
    digests: dict[str, str]
    stamps: dict[str, str]
    """Each file's size and times when its digest was last checked."""
    seconds: float
    built_at: float
    messages: list[str]

    @property
    def folder_name(self) -> str:
        return files.folder_digest(self.digests)[:NAME_LENGTH]


def key_of(ingredients: dict[str, Any]) -> str:
    return files.json_digest(ingredients)[:NAME_LENGTH]


def read_manifest(path: Path) -> Manifest | None:
    """None if it is missing or damaged."""
    try:
        manifest = Manifest(**json.loads(path.read_bytes()))
    except FileNotFoundError, IsADirectoryError, ValueError, TypeError:
        return None
    return manifest if key_of(manifest.ingredients) == path.stem else None


@dataclass(frozen=True)
class Entry:
    """A manifest, and the step's folder in which it was found."""

    manifest: Manifest
    home: Path

    @property
    def checkpoint(self) -> Checkpoint:
        manifest = self.manifest
        path, digest = self.home / manifest.folder_name, files.folder_digest(manifest.digests)
        return Checkpoint(path, digest, manifest.step, manifest.seconds, manifest.digests)


@dataclass(frozen=True)
class Store:
    """Nothing is created under `root` until something is built."""

    root: Path
    read_only: bool = False
    withheld: int = 0
    """The permission bits that its files may not have."""

    def home(self, step: str) -> Path:
        return self.root / "checkpoints" / quote(step.replace("/", "."), safe="")

    def manifest_path(self, step: str, key: str) -> Path:
        return self.home(step) / f"{key}.json"

    def lock(self, home: Path) -> FileLock:
        return FileLock(self.root / "locks" / home.name)

    def find(self, step: str, key: str, *, since: float = 0.0) -> Entry | None:
        """The checkpoint, unless it is missing, damaged or older than `since`.

        Files are read only if their stamps have changed, so a hit costs the same at any size.
        """
        path = self.manifest_path(step, key)
        if not (manifest := read_manifest(path)) or manifest.built_at < since:
            return None
        folder = path.parent / manifest.folder_name
        try:
            if not self.read_only:
                withhold(path.parent, self.withheld)
            if (stamps := _stamps(folder)) != manifest.stamps or stamps.keys() != manifest.digests.keys():
                if files.file_digests(folder) != manifest.digests:
                    return None
                if not self.read_only:
                    self._write(replace(manifest, stamps=stamps))
        except FileNotFoundError:
            return None
        return Entry(manifest, path.parent)

    def build(
        self,
        step: str,
        ingredients: dict[str, Any],
        fill: Callable[[Path], Sequence[str] | None],
        *,
        since: float = 0.0,
    ) -> Entry:
        """Have `fill` write the checkpoint, unless another process did so while this one waited."""
        with self._draft(step) as draft:
            if entry := self.find(step, key_of(ingredients), since=since):
                return entry
            start = time.perf_counter()
            messages = list(fill(draft) or ())
            seconds = time.perf_counter() - start
            files.check_arrays(draft)
            manifest = Manifest(
                step, ingredients, files.file_digests(draft), {}, seconds, time.time(), messages
            )
            return self._commit(manifest, draft)

    def adopt(self, entry: Entry) -> None:
        """Copy a checkpoint from another store."""
        with self._draft(entry.manifest.step) as draft:
            shutil.copytree(entry.checkpoint.path, draft, dirs_exist_ok=True)
            self._commit(entry.manifest, draft)

    def entries(self) -> Iterator[Entry]:
        for path in sorted(self.root.glob("checkpoints/*/*.json")):
            if manifest := read_manifest(path):
                yield Entry(manifest, path.parent)

    @contextmanager
    def _draft(self, step: str) -> Iterator[Path]:
        """An empty folder, under the step's lock. Its name is fixed, so what a crash left is cleared."""
        establish(self.root)
        draft = self.home(step) / files.DRAFT
        draft.parent.mkdir(parents=True, exist_ok=True)
        withhold(draft.parent, self.withheld)
        with self.lock(draft.parent), files.drafting(draft):
            yield draft

    def _commit(self, manifest: Manifest, draft: Path) -> Entry:
        folder = draft.with_name(manifest.folder_name)
        withhold(draft, self.withheld)
        # An intact copy stays where it is, since another run may be reading it.
        if not folder.is_dir() or files.file_digests(folder) != manifest.digests:
            files.install_folder(draft, folder)
        manifest = replace(manifest, stamps=_stamps(folder))
        self._write(manifest)
        return Entry(manifest, folder.parent)

    def _write(self, manifest: Manifest) -> None:
        path = self.manifest_path(manifest.step, key_of(manifest.ingredients))
        files.write_atomically(path, json.dumps(asdict(manifest), indent=1))


@dataclass(frozen=True, kw_only=True)
class TrialStore(Store):
    """Sees all that `base` holds, but builds elsewhere, so that a failure leaves `base` as it was."""

    base: Store

    def find(self, step: str, key: str, *, since: float = 0.0) -> Entry | None:
        base = replace(self.base, read_only=True)
        return super().find(step, key, since=since) or base.find(step, key, since=since)


def _stamps(folder: Path) -> dict[str, str]:
    if not folder.is_dir():
        raise FileNotFoundError(folder)
    return {name: files.stamp(path) for name, path in files.files_in(folder).items()}
