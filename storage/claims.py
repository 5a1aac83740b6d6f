"""Which checkpoints are in use, and the removal of the others.

runs/latest      the manifests that the last complete run used, one a line
runs/<id>.claim  the same for a run that is under way, or that stopped short and can be resumed
runs/<id>.lock   held for as long as that run lives
"""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from storage import files
from storage.checkpoints import NAME_LENGTH, Manifest, Store, read_manifest
from storage.layout import establish

_MADE_HERE = re.compile(rf"\.?[0-9a-f]{{{NAME_LENGTH}}}(\.json(\.[0-9a-f]{{32}})?)?|{re.escape(files.DRAFT)}")
"""A checkpoint, a manifest, or a draft of either. A user may keep other things in the same folders."""


class Claim:
    """One run's hold on checkpoints. It claims each before looking for it, so `prune` cannot slip between."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._path = store.root / "runs" / f"{uuid4().hex}.claim"
        self._alive = _life_lock(self._path)
        self._claimed: set[str] = set()

    def add(self, manifests: Iterable[Path]) -> None:
        names = {_name(path) for path in manifests} - self._claimed
        establish(self._store.root)
        with _ledger_lock(self._store):
            if not self._alive.is_locked:
                self._alive.acquire()
            with self._path.open("a", encoding="utf-8") as file:
                file.write(_lines(names))
            self._claimed |= names

    def complete(self) -> None:
        """Make this the last complete run, after which no earlier one needs resuming."""
        with _ledger_lock(self._store):
            latest = self._path.with_name("latest")
            if _read(latest) != self._claimed:
                files.write_atomically(latest, _lines(self._claimed))
            self.close()
            for claim in _claims(self._store):
                if not _is_alive(claim):
                    claim.unlink()
                    claim.with_suffix(".lock").unlink(missing_ok=True)

    def close(self) -> None:
        self._alive.release()


def previous_manifest(store: Store, step: str) -> Manifest | None:
    """What the last complete run used for this step, or else the newest that there is."""
    latest = _read(store.root / "runs" / "latest")
    paths = list(store.home(step).glob("*.json"))
    manifests = map(read_manifest, [path for path in paths if _name(path) in latest] or paths)
    return max(filter(None, manifests), key=lambda manifest: manifest.built_at, default=None)


def prune(store: Store, spare: Collection[str] = ()) -> int:
    """Remove every checkpoint that no run claims, but for the steps to `spare`. Returns the bytes freed."""
    freed = 0
    with _ledger_lock(store):
        runs = store.root / "runs"
        claimed = _read(runs / "latest").union(*map(_read, _claims(store)))
        homes = {
            path.parent for path in store.root.glob("checkpoints/*/*") if _MADE_HERE.fullmatch(path.name)
        }
        for home in homes - set(map(store.home, spare)):
            # A step that is being built is left for next time.
            with suppress(Timeout), store.lock(home).acquire(blocking=False):
                freed += _prune_step(home, claimed)
    return freed


def _prune_step(home: Path, claimed: set[str]) -> int:
    keep: set[str] = set()
    for path in home.glob("*.json"):
        if _name(path) in claimed and (manifest := read_manifest(path)):
            keep |= {path.name, manifest.folder_name}
    freed = sum(
        files.remove(path)
        for path in list(home.iterdir())
        if path.name not in keep and _MADE_HERE.fullmatch(path.name)
    )
    if not any(home.iterdir()):
        home.rmdir()
    return freed


def _claims(store: Store) -> list[Path]:
    return list(store.root.glob(f"runs/{'[0-9a-f]' * 32}.claim"))


def _ledger_lock(store: Store) -> FileLock:
    return FileLock(store.root / "runs" / "ledger")


def _life_lock(claim: Path) -> FileLock:
    return FileLock(claim.with_suffix(".lock"), thread_local=False)


def _is_alive(claim: Path) -> bool:
    with suppress(Timeout), _life_lock(claim).acquire(blocking=False):
        return False
    return True


def _name(manifest: Path) -> str:
    return f"{manifest.parent.name}/{manifest.name}"


def _lines(names: set[str]) -> str:
    return "".join(f"{name}\n" for name in sorted(names))


def _read(path: Path) -> set[str]:
    return set(path.read_text(encoding="utf-8", errors="replace").split()) if path.exists() else set()
