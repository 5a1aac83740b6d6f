"""Telling a store from a folder of the user's own."""

import os
from pathlib import Path

from nerloom.base.errors import InputError

_MARK = ".nerloom-store"
_OURS = ("checkpoints", "live", "locks", "models", "records", "runs", "server")
_MARKS_OF_FORMAT_1 = ("runs/ledger", "locks/registry", "locks/server", "models/ledger.json")


def is_store(root: Path) -> bool:
    return any((root / mark).is_file() for mark in (_MARK, *_MARKS_OF_FORMAT_1))


def check_store(root: Path) -> None:
    """Refuse a folder where a store's things would mix with the user's."""
    if root.exists() and not root.is_dir():
        raise InputError(f"{root} is a file, but storage must be a folder. Name another.")
    present = [root / name for name in _OURS if os.path.lexists(root / name)]
    # The mark is made first, so another run that is just starting cannot be mistaken for the user.
    if (
        taken := [path.name for path in present if not path.is_dir() or any(path.iterdir())]
    ) and not is_store(root):
        raise InputError(
            f"{root} holds {', '.join(taken)}, which nerloom did not make, where it would keep its own. "
            f"Name another folder for storage, such as {root / '.nerloom'}."
        )


def establish(root: Path) -> None:
    """Before the first thing is written."""
    if not (root / _MARK).exists():
        check_store(root)
        root.mkdir(parents=True, exist_ok=True)
        (root / _MARK).touch()
