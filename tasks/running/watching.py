"""How a stage is followed while it runs, and what is known of it afterwards."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, Literal

from storage.checkpoints import Checkpoint


class Observer:
    """Its methods may be called from any thread."""

    def log(self, message: str) -> None:
        """Something for the person who runs it."""

    def detail(self, message: str) -> None:
        """Something for the record."""

    def progress(self, fraction: float) -> None:
        """How much of the current batch of steps is built."""


Watch = Callable[[str], AbstractContextManager[Observer]]
"""Follows the named stage."""


def unwatched(stage: str) -> AbstractContextManager[Observer]:
    return nullcontext(Observer())


@dataclass
class StageRecord:
    name: str
    status: Literal["built", "cached", "skipped", "would run", "waiting"] = "waiting"
    seconds: float = 0.0
    reasons: list[str] = field(default_factory=list)
    """Why it was built or would run, or for what it is waiting."""
    checkpoints: list[Checkpoint] = field(default_factory=list, repr=False)
    result: Any = field(default=None, repr=False)

    def __bool__(self) -> bool:
        """Whether it has a result. If not, the record itself is passed on, so that later stages wait."""
        return self.result is not None
