"""Sends steps to a Dask cluster whose workers see the same storage folder."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib.util import find_spec
from typing import Any

from nerloom.errors import InputError
from storage.checkpoints import Entry
from tasks.run import Cluster, Order

_CONNECT_SECONDS = 10


@contextmanager
def dask_cluster(address: str, *, tracked: bool) -> Iterator[Cluster]:
    """Connects on first use, so a run with nothing to build needs no cluster."""
    if not find_spec("prefect_dask"):
        raise InputError('dask.address is set, but Dask is not installed. Run: pip install "nerloom[dask]"')
    with ExitStack() as resources:

        @cache
        def connect() -> Any:
            return resources.enter_context(_connection(address, tracked))

        def build(orders: list[Order]) -> Iterator[tuple[int, Entry]]:
            from distributed import as_completed

            submit = connect()
            futures = {submit(order): index for index, order in enumerate(orders)}
            for future in as_completed(futures):
                yield futures[future], future.result()

        yield build


@contextmanager
def _connection(address: str, tracked: bool) -> Iterator[Any]:
    from distributed import Client

    with Client(address, timeout=_CONNECT_SECONDS, set_as_default=False) as client:
        yield lambda order: client.submit(Order.build, order, pure=False)
