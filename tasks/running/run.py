"""One run of a flow. Its stages ask it for steps, and it builds those that the store lacks."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nerloom.base.errors import InputError
from nerloom.base.permissions import withheld_by
from storage.checkpoints import Checkpoint, InputFile, Store, TrialStore
from storage.claims import Claim
from storage.keys import first_and_more
from storage.layout import is_store
from storage.steps import InputChanged, Step
from tasks.running.building import Cluster, build_all
from tasks.running.watching import Observer, StageRecord, Watch, unwatched


class _WouldChange(Exception):
    """Stops a stage that may not change the store, at the first thing that it would do."""


@dataclass(eq=False, repr=False)
class Run:
    store: Store
    rebuild: str | None = None
    """A stage to build even if it is cached. The run stops there, unless `following` is set."""
    following: bool = False
    """Whether all that depends on that stage is rebuilt too."""
    until: str | None = None
    """A stage to stop after."""
    started: float = field(default_factory=time.time)
    """What was built after this counts as rebuilt, so that a forced rerun can be resumed too."""
    cluster: Cluster | None = None
    watch: Watch = unwatched
    resume: str = ""
    """The command that carries on after a failure."""
    tracked: bool = False
    stages: dict[str, StageRecord] = field(default_factory=dict)
    error: Exception | None = None

    def __post_init__(self) -> None:
        self.claim, self.stage = Claim(self.store), StageRecord("the run")
        self.since, self._observer = 0.0, Observer()
        self._only = None if self.following else self.rebuild
        self._forced = {self.rebuild}
        self._trial: tuple[TrialStore, list[Step]] | None = None

    def reaches(self, name: str, inputs: Sequence[Any]) -> bool:
        """Whether the stage is to run: not after the last one, nor without its inputs."""
        if (self._only or self.until) in self.stages:
            return False
        if not (awaited := [each.name for each in inputs if isinstance(each, StageRecord)]):
            return True
        if name == self._only:
            stale = next(each for each in self.stages.values() if each.status == "would run")
            raise InputError(
                f"{name} cannot run alone, since {stale.name} is not up to date "
                f"({stale.reasons[0]}). Run the whole chain, or use --from {name}."
            )
        self.stages[name] = StageRecord(name, reasons=[f"for {' and '.join(awaited)}"])
        return False

    def result_of(self, name: str) -> Any:
        return stage.result if (stage := self.stages.get(name)) else StageRecord(name)

    def perform(self, function: Callable[..., Any], inputs: Sequence[Any]) -> StageRecord:
        self.stage = stage = StageRecord(name := function.__name__)
        self.error = None
        makers = {each.name for each in self.stages.values() if any(each.result is it for it in inputs)}
        if self.following and makers & self._forced:
            self._forced.add(name)
        self.since, start = self.started if name in self._forced else 0.0, time.perf_counter()
        try:
            with self.watch(name) as self._observer:
                stage.result = function(self, *inputs)
            stage.status = "built" if stage.reasons else "cached" if stage.checkpoints else "skipped"
        except _WouldChange:
            stage.status = "would run"
        stage.seconds, self.stages[name] = time.perf_counter() - start, stage
        return stage

    def failure(self, error: Exception, account: str) -> str:
        """Keep the error for this machine, and word it for Prefect."""
        self.error = error
        return f"{self.stage.name} failed: {account}\nTo resume, press Retry or run: {self.resume}"

    @property
    def may_write(self) -> bool:
        return not self.store.read_only and self._only in (None, self.stage.name)

    def keep_as_private_as(self, files: Iterable[InputFile]) -> None:
        self.store = replace(self.store, withheld=withheld_by((file.path for file in files), self.store.root))

    def log(self, message: str) -> None:
        self._observer.log(message)

    def will_change(self, reasons: list[str]) -> None:
        """To be called before anything is written. A stage that may not write ends here."""
        self.stage.reasons += reasons
        if not self.may_write:
            raise _WouldChange
        for reason in reasons:
            self._observer.detail(reason)

    def step(self, step: Step) -> Checkpoint:
        return self.steps([step])[0]

    def steps_for[Key](self, steps: Mapping[Key, Step], *, spread: bool = False) -> dict[Key, Checkpoint]:
        return dict(zip(steps, self.steps(steps.values(), spread=spread), strict=True))

    def steps(self, planned: Iterable[Step], *, spread: bool = False) -> list[Checkpoint]:
        """Find or build independent steps. With `spread`, they are task runs, and go to any cluster."""
        steps, store = list(planned), self._trial[0] if self._trial else self.store
        self.hold(steps)
        entries = {step.name: store.find(step.name, step.key, since=self.since) for step in steps}
        if missing := [step for step in steps if not entries[step.name]]:
            self.will_change(self._reasons(missing))
            builds: Any = {step.name: partial(step.build, store, self.since) for step in missing}
            cluster = self.cluster if spread else None
            entries |= build_all(
                builds, self._observer.progress, shown=spread and self.tracked, cluster=cluster
            )
            self._observer.detail(f"Built {len(missing):,} of {len(steps):,} steps.")
        found = [entry for step in steps if (entry := entries[step.name])]
        for message in (message for entry in found for message in entry.manifest.messages):
            self.log(message)
        self.stage.checkpoints += (checkpoints := [entry.checkpoint for entry in found])
        return checkpoints

    def hold(self, steps: list[Step]) -> None:
        """Claim their checkpoints, so that `prune` spares them."""
        if self._trial:
            self._trial[1].extend(steps)
        elif not self.store.read_only and (self.may_write or is_store(self.store.root)):
            self.claim.add(self.store.manifest_path(step.name, step.key) for step in steps)

    @contextmanager
    def all_or_nothing(self) -> Iterator[Callable[[Checkpoint], Checkpoint]]:
        """Steps are built elsewhere, and stored if the block succeeds. Yields where each then lies."""

        def stored(checkpoint: Checkpoint) -> Checkpoint:
            if not checkpoint.path.is_relative_to(trial.root):
                return checkpoint
            return replace(checkpoint, path=self.store.root / checkpoint.path.relative_to(trial.root))

        with TemporaryDirectory(prefix="nerloom-", ignore_cleanup_errors=True) as folder:
            trial, steps = self._trial = TrialStore(Path(folder), base=self.store), list[Step]()
            try:
                yield stored
            finally:
                self._trial = None
            self.hold(steps)
            for entry in trial.entries():
                self.store.adopt(entry)
        self.stage.checkpoints = list(map(stored, self.stage.checkpoints))
        if not all(self.store.find(step.name, step.key) for step in steps):
            raise InputChanged("A checkpoint was pruned while it was read.")

    def _reasons(self, steps: list[Step]) -> list[str]:
        """A line for each distinct reason, so that a thousand shards do not make a thousand lines."""
        names = defaultdict(list)
        for step in steps:
            names[step.reason(self.store, self.since)].append(step.name)
        return [f"{first_and_more(some)}: {reason}" for reason, some in names.items()]
