"""A step: one call of a function that fills a checkpoint."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from storage.checkpoints import Entry, Store, key_of
from storage.claims import previous_manifest
from storage.keys import Unkeyed, describe_changes, ingredients_of

progress_listener: ContextVar[Callable[[float], None] | None] = ContextVar("progress", default=None)


def report_progress(done: float, total: float) -> None:
    """Say how far the step that this thread is building has got. Elsewhere it does nothing."""
    if (listener := progress_listener.get()) and total:
        listener(min(done / total, 1.0))


class InputChanged(OSError):
    """A file was written to while a step read it. Trying again is enough."""


class Step:
    """A call of `fill(folder, **arguments)`, which fills the folder and may return lines to log.

    The key is derived from the arguments and from the source that `fill` can reach, so `fill`
    must be a module-level function that reads nothing else.
    """

    def __init__(self, name: str, fill: Callable[..., Sequence[str] | None], /, **arguments: Any) -> None:
        self.name, self._function, self._arguments = name, fill, arguments
        self.ingredients = ingredients_of(fill, arguments)
        self.key = key_of(self.ingredients)

    def build(self, store: Store, since: float) -> Entry:
        return store.build(self.name, self.ingredients, self._fill, since=since)

    def reason(self, store: Store, since: float) -> str:
        """Why the store has nothing for it."""
        if store.manifest_path(self.name, self.key).exists():
            return "a rerun was asked for" if since else "its checkpoint is damaged"
        if previous := previous_manifest(store, self.name):
            return describe_changes(previous.ingredients, self.ingredients)
        return "not built yet"

    def _fill(self, folder: Path) -> Sequence[str] | None:
        values = {name: it.value if isinstance(it, Unkeyed) else it for name, it in self._arguments.items()}
        try:
            return self._function(folder, **values)
        finally:
            # What was built, or what went wrong, is not the work of the inputs that the key names.
            if (now := ingredients_of(self._function, self._arguments)) != self.ingredients:
                changes = describe_changes(self.ingredients, now)
                raise InputChanged(f"Between planning and building {self.name}, {changes}.")
