"""What a stage works with: it asks a run for steps, and the run builds those that the store lacks."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nerloom.base.threads import thread_count
from storage.checkpoints import Checkpoint, Entry, Store, TrialStore, key_of
from storage.claims import Claim, previous_manifest
from tasks.keys import Ingredients, describe_changes, first_and_more, ingredients_of

if TYPE_CHECKING:
    from nerloom.config import Config

Outputs = dict[str, Checkpoint]

_progress: ContextVar[Callable[[float], None] | None] = ContextVar("progress", default=None)


def report_progress(done: float, total: float) -> None:
    """Say how far the step that this thread is building has got. Elsewhere it does nothing."""
    if (report := _progress.get()) and total:
        report(min(done / total, 1.0))


class InputChanged(OSError):
    """A file was written to while a step read it. Trying again is enough."""


class Missing(Exception):
    """Stops a stage that may not change the store, at the first thing that it would do."""

    def __init__(self, reasons: list[str]) -> None:
        self.reasons = reasons


class Step:
    """A call of `build(folder, **arguments)`, which fills the folder and may return lines to log.

    The key is derived from the arguments and from the source that `build` can reach, so `build`
    must be a module-level function that reads nothing else.
    """

    def __init__(self, name: str, build: Callable[..., Sequence[str] | None], /, **arguments: Any) -> None:
        self.name, self.build, self.arguments = name, build, arguments

    def ingredients(self) -> Ingredients:
        return ingredients_of(self.build, self.arguments)


@dataclass(frozen=True)
class Order:
    """A step to be built: all that a thread, or a worker on another machine, needs to know."""

    step: Step
    ingredients: Ingredients
    store: Store
    since: float

    def find(self) -> Entry | None:
        return self.store.find(self.step.name, key_of(self.ingredients), since=self.since)

    def build(self) -> Entry:
        return self.store.build(self.step.name, self.ingredients, self._fill, since=self.since)

    def reason(self) -> str:
        """Why `find` found nothing."""
        store = self.store.base if isinstance(self.store, TrialStore) else self.store
        if store.manifest_path(self.step.name, key_of(self.ingredients)).exists():
            return "a rerun was asked for" if self.since else "its checkpoint is damaged"
        if previous := previous_manifest(store, self.step.name):
            return describe_changes(previous.ingredients, self.ingredients)
        return "not built yet"

    def _fill(self, folder: Path) -> Sequence[str] | None:
        try:
            return self.step.build(folder, **self.step.arguments)
        finally:
            # What was built, or what went wrong, is not the work of the inputs that the key names.
            if (now := self.step.ingredients()) != self.ingredients:
                changes = describe_changes(self.ingredients, now)
                raise InputChanged(f"Between planning and building {self.step.name}, {changes}.")


Cluster = Callable[[list[Order]], Iterator[tuple[int, Entry]]]
"""Builds orders elsewhere, and yields each one's index and result as it finishes."""


class Observer:
    """Follows a stage. Its methods may be called from any thread."""

    def log(self, message: str) -> None:
        """Something for the person who runs it."""

    def detail(self, message: str) -> None:
        """Something for the record."""

    def progress(self, fraction: float) -> None:
        """How much of the current batch of steps is built."""


@dataclass(kw_only=True)
class Builder:
    store: Store
    observer: Observer = field(default_factory=Observer)
    claim: Claim | None = None
    cluster: Cluster | None = None
    since: float = 0.0
    """Checkpoints older than this are rebuilt. Being a time, it lets a forced rerun resume too."""
    reasons: list[str] = field(default_factory=list)
    """Why it has changed the store. Empty for as long as everything was cached."""
    messages: list[str] = field(default_factory=list)

    def log(self, message: str) -> None:
        self.messages.append(message)
        self.observer.log(message)

    def will_change(self, reasons: list[str]) -> None:
        """To be called before anything is written. A dry run ends here."""
        if self.store.read_only:
            raise Missing(reasons)
        self.reasons += reasons
        for reason in reasons:
            self.observer.detail(reason)

    def step(self, step: Step) -> Checkpoint:
        return self.steps([step])[0]

    def steps(self, steps: Iterable[Step], *, spread: bool = False) -> list[Checkpoint]:
        """Find or build independent steps: in threads or, with `spread`, on the cluster if there is one."""
        orders = [Order(step, step.ingredients(), self.store, self.since) for step in steps]
        if self.claim:
            self.claim.add(self.store.manifest_path(o.step.name, key_of(o.ingredients)) for o in orders)
        entries = {index: entry for index, order in enumerate(orders) if (entry := order.find())}
        if missing := [index for index in range(len(orders)) if index not in entries]:
            if entries:
                self.observer.detail(f"Reusing {len(entries)} of {len(orders)} steps.")
            built = self._build([orders[index] for index in missing], spread)
            entries |= {missing[position]: entry for position, entry in built}
        for index in range(len(orders)):
            for message in entries[index].manifest.messages:
                self.log(message)
        return [entries[index].checkpoint for index in range(len(orders))]

    def named_steps(self, steps: Sequence[Step], *, spread: bool = False) -> Outputs:
        return dict(zip((step.name for step in steps), self.steps(steps, spread=spread), strict=True))

    def _build(self, orders: list[Order], spread: bool) -> Iterator[tuple[int, Entry]]:
        self.will_change(_reasons(orders))
        fractions = [0.0] * len(orders)

        def advance(index: int, fraction: float) -> None:
            fractions[index] = fraction
            self.observer.progress(sum(fractions) / len(orders))

        advance(0, 0.0)
        for index, entry in self.cluster(orders) if spread and self.cluster else _in_threads(orders, advance):
            self.observer.detail(f"Built {entry.manifest.step} in {entry.manifest.seconds:.1f} s.")
            advance(index, 1.0)
            yield index, entry


@dataclass(kw_only=True)
class Run(Builder):
    """One stage's view of a run of the chain."""

    config: "Config"


def _in_threads(orders: list[Order], advance: Callable[[int, float], None]) -> Iterator[tuple[int, Entry]]:
    def build(index: int) -> tuple[int, Entry]:
        _progress.set(partial(advance, index))
        return index, orders[index].build()

    pool = ThreadPoolExecutor(thread_count())
    try:
        futures = [pool.submit(copy_context().run, build, index) for index in range(len(orders))]
        for future in as_completed(futures):
            if future.exception():
                # Let the steps under way be stored, and name the same failure at any thread count.
                pool.shutdown(cancel_futures=True)
                raise next(filter(None, (other.exception() for other in futures)))
            yield future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _reasons(orders: list[Order]) -> list[str]:
    """A line for each distinct reason, so that a thousand shards do not make a thousand lines."""
    names = defaultdict(list)
    for order in orders:
        names[order.reason()].append(order.step.name)
    return [f"{first_and_more(steps)}: {reason}" for reason, steps in names.items()]
