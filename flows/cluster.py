"""Sends steps to a Dask cluster whose workers see the same storage folder.

Dask hands a lost worker's steps to another, and the store makes it safe to build a step twice.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from nerloom.base.errors import InputError
from storage.checkpoints import Entry
from tasks.run import Cluster, Order

if TYPE_CHECKING:
    from distributed import Client, Future

_CONNECT_SECONDS = 10


@contextmanager
def dask_cluster(address: str, storage: Path, *, tracked: bool) -> Iterator[Cluster]:
    """Connects on first use, so a run with nothing to build needs no cluster."""
    if not find_spec("prefect_dask"):
        raise InputError(
            "A Dask address is set, but Dask is not installed. "
            'In nerloom\'s source folder, run: pip install ".[dask]"'
        )
    with ExitStack() as resources:

        @cache
        def connect() -> "Client":
            client = _connect(address, tracked, resources)
            _check_workers(client, storage)
            return client

        yield lambda orders: _build(connect(), orders, tracked)


def _connect(address: str, tracked: bool, resources: ExitStack) -> "Client":
    from distributed import Client
    from distributed.comm import get_address_host

    options: dict[str, Any] = {"timeout": _CONNECT_SECONDS, "set_as_default": False}
    try:
        get_address_host(address)  # A Client that is given a malformed one hangs as it closes.
        if tracked:
            from prefect_dask import DaskTaskRunner

            return resources.enter_context(DaskTaskRunner(address=address, client_kwargs=options)).client
        return resources.enter_context(Client(address, **options))
    except ValueError:
        raise InputError(
            f"{address} is not the address of a Dask scheduler, such as tcp://host:8786."
        ) from None
    except OSError:
        raise ConnectionError(f"The Dask scheduler at {address} does not answer.") from None


def _check_workers(client: "Client", storage: Path) -> None:
    for worker, sees in client.run(_sees, storage, on_error="return").items():
        if sees is False:
            raise InputError(f"The Dask worker {worker} cannot see {storage}. Mount it there, at that path.")
        if isinstance(sees, ImportError):
            raise InputError(f"The Dask worker {worker} cannot import nerloom. Install this release there.")


def _sees(folder: Path) -> bool:
    """Runs on each worker, where importing this package also switches Prefect's telemetry off."""
    return folder.is_dir()


def _build(client: "Client", orders: list[Order], tracked: bool) -> Iterator[tuple[int, Entry]]:
    from distributed import as_completed

    submit = _as_task if tracked and _workers_reach_prefect(client) else _as_call
    futures = {}
    for index, order in enumerate(orders):
        future, unwrap = submit(client, order)
        futures[future] = index, unwrap
    for future in as_completed(futures, loop=client.loop):
        if future.cancelled():
            raise ConnectionError("The connection to the Dask scheduler was lost.")
        index, unwrap = futures[future]
        yield index, unwrap(future.result())


def _as_call(client: "Client", order: Order) -> tuple["Future", Callable[[Any], Entry]]:
    return client.submit(Order.build, order, pure=False), lambda entry: entry


def _as_task(client: "Client", order: Order) -> tuple["Future", Callable[[Any], Entry]]:
    """A task run of its own, so that the UI shows each fold and shard."""
    from prefect import Task
    from prefect.cache_policies import NO_CACHE
    from prefect.states import Failed

    from flows.tracking import public_account

    def build() -> Any:
        try:
            return order.build()
        except Exception as error:
            return Failed(message=public_account(error), data=error)

    name = order.step.name
    task = Task(build, name=name, task_run_name=name, cache_policy=NO_CACHE, persist_result=False)
    return client.submit(task, return_type="state", pure=False), lambda state: state.result()


def _workers_reach_prefect(client: "Client") -> bool:
    """Not those on other machines, if the server listens on this one alone."""
    from prefect.settings import get_current_settings

    workers = client.nthreads()
    return not _is_local(get_current_settings().api.url or "") or (
        bool(workers) and all(map(_is_local, workers))
    )


def _is_local(address: str) -> bool:
    return urlsplit(address).hostname in ("127.0.0.1", "::1", "localhost")
