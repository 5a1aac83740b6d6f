"""Building a batch of steps side by side, in threads or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext
from contextvars import copy_context
from functools import partial
from math import ceil

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.states import Completed, Failed, State

from nerloom.base.privacy import public_account
from nerloom.base.threads import thread_count
from storage.checkpoints import Entry
from storage.keys import first_and_more
from storage.steps import progress_listener

MOST_TASK_RUNS = 50
"""For one batch. More steps than this share their task runs."""

Build = Callable[[], Entry]
Cluster = Callable[[], AbstractContextManager[Callable[[list[Build]], Iterable[Entry]]]]
"""Connects, and gives a function that builds elsewhere and yields the results in order."""


def build_all(
    builds: dict[str, Build], on_progress: Callable[[float], None], *, shown: bool, cluster: Cluster | None
) -> dict[str, Entry]:
    built: dict[str, Entry] = {}
    names, fractions = list(builds), dict.fromkeys(builds, 0.0)
    size = ceil(len(names) / MOST_TASK_RUNS) if shown or cluster else 1
    groups = [names[first : first + size] for first in range(0, len(names), size)]

    def advance(name: str, fraction: float) -> None:
        fractions[name] = fraction
        on_progress(sum(fractions.values()) / len(names))

    def here(group: list[str]) -> Iterator[Entry]:
        for name in group:
            progress_listener.set(partial(advance, name))
            yield builds[name]()

    def build(group: list[str]) -> None:
        entries = elsewhere([builds[name] for name in group]) if elsewhere else here(group)
        for name, entry in zip(group, entries, strict=True):
            built[name] = entry
            advance(name, 1.0)

    def build_as_task(group: list[str]) -> None:
        errors: list[Exception] = []
        build_steps(first_and_more(group), partial(build, group), errors.append, return_state=True)
        if errors:
            raise errors[0]

    on_progress(0.0)
    with cluster() if cluster else nullcontext() as elsewhere:
        _in_threads(build_as_task if shown else build, groups, len(groups) if cluster else thread_count())
    return built


@task(task_run_name="{name}", cache_policy=NO_CACHE, persist_result=False)
def build_steps(name: str, build: Callable[[], None], on_error: Callable[[Exception], None]) -> State:
    """A fit, a fold or a shard, or a run of them."""
    try:
        build()
    except Exception as error:
        on_error(error)
        return Failed(message=public_account(error))
    return Completed()


def _in_threads(build: Callable[[list[str]], None], groups: list[list[str]], threads: int) -> None:
    pool = ThreadPoolExecutor(threads)
    try:
        futures = [pool.submit(copy_context().run, build, group) for group in groups]
        wait(futures, return_when=FIRST_EXCEPTION)
        # Let the steps under way be stored, and name the same failure at any thread count.
        pool.shutdown(cancel_futures=True)
        for future in futures:
            future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
