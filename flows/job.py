"""One run of a flow's stages, apart from Prefect, so that it can also go without."""

import time
from abc import ABC, abstractmethod
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

from flows.cluster import dask_cluster
from storage.checkpoints import Store
from storage.claims import Claim
from tasks.run import Builder, Observer, Outputs

Status = Literal["built", "cached", "skipped", "would run", "waiting"]


@dataclass(frozen=True)
class StageResult:
    name: str
    status: Status
    seconds: float = 0.0
    reasons: list[str] = field(default_factory=list)
    """Why it was built or would run, or for what it is waiting."""
    messages: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Verdict:
    """What the registry made of a run's model."""

    version: str
    is_live: bool
    text: str


@dataclass(frozen=True)
class Report:
    summary: dict[str, Any]
    """As `evaluate` wrote it."""
    verdict: Verdict | None


class Job(ABC):
    flow_name: ClassVar[str]

    def __init__(self, store: Store, stages: dict[str, list[str]], dask_address: str | None) -> None:
        """`stages` are in order, each with those that it follows."""
        self.store, self.stages = store, stages
        self.claim = Claim(store)
        self.results: dict[str, StageResult] = {}
        self.outputs: Outputs = {}
        self._dask_address = dask_address

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.claim.release()

    @property
    def pending(self) -> list[str]:
        return [name for name in self.stages if name not in self.results]

    def run(self, name: str, observer: Observer, *, tracked: bool = False) -> StageResult:
        start, address = time.perf_counter(), self._dask_address
        with dask_cluster(address, self.store.root, tracked=tracked) if address else nullcontext() as cluster:
            builder = Builder(store=self.store, observer=observer, claim=self.claim, cluster=cluster)
            outputs = self._run_stage(name, builder)
        status, seconds = status_of(builder, outputs), time.perf_counter() - start
        self.outputs |= outputs
        self.results[name] = StageResult(name, status, seconds, builder.reasons, builder.messages)
        return self.results[name]

    def report(self) -> Report | None:
        """What to show when all the stages are done."""
        return None

    @abstractmethod
    def _run_stage(self, name: str, builder: Builder) -> Outputs: ...


def status_of(builder: Builder, outputs: Outputs) -> Status:
    return "skipped" if not outputs else "built" if builder.reasons else "cached"
