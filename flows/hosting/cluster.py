"""Sends steps to a Dask cluster whose workers see the same storage folder.

Dask hands a lost worker's steps to another, and the store makes it safe to build a step twice.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from nerloom.base.errors import InputError
from storage.checkpoints import Entry
from tasks.running.building import Build, Cluster

if TYPE_CHECKING:
    from distributed import Client

_CONNECT_SECONDS = 10


def dask_cluster(address: str | None, storage: Path) -> Cluster | None:
    """It connects when there is something to build, so a cached run needs no cluster."""
    if address and not find_spec("distributed"):
        raise InputError(
            "A Dask address is set, but Dask is not installed. "
            'In nerloom\'s source folder, run: pip install ".[dask]"'
        )
    return partial(_connected, address, storage) if address else None


@contextmanager
def _connected(address: str, storage: Path) -> Iterator[Callable[[list[Build]], Iterator[Entry]]]:
    from distributed import Client
    from distributed.comm import get_address_host

    try:
        get_address_host(address)  # A Client that is given a malformed one hangs as it closes.
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ValueError:
        raise InputError(
            f"{address} is not the address of a Dask scheduler, such as tcp://host:8786."
        ) from None
    except OSError:
        raise ConnectionError(f"The Dask scheduler at {address} does not answer.") from None
    with client:
        _check_workers(client, storage)
        yield partial(_build, client)


def _check_workers(client: Client, storage: Path) -> None:
    for worker, sees in client.run(_sees, storage, on_error="return").items():
        if sees is False:
            raise InputError(f"The Dask worker {worker} cannot see {storage}. Mount it there, at that path.")
        if isinstance(sees, ImportError):
            raise InputError(f"The Dask worker {worker} cannot import nerloom. Install this release there.")


def _sees(folder: Path) -> bool:
    """Runs on each worker, which has to import this module for it."""
    return folder.is_dir()


def _build(client: Client, builds: list[Build]) -> Iterator[Entry]:
    for future in [client.submit(build, pure=False) for build in builds]:
        try:
            yield future.result()
        except CancelledError:
            raise ConnectionError("The connection to the Dask scheduler was lost.") from None
