"""Finds a Prefect server, or starts one. Nothing here imports Prefect until it has to."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from nerloom.base.errors import InputError
from nerloom.base.processes import Child
from storage.files import write_atomically
from storage.layout import establish, is_store


class Server:
    """The configured server, else that of a running `nerloom serve`, else one of our own.

    Ours starts in the background at once, so the caller can get on with other work until `connect`.
    With a `port`, it also has the UI and the scheduler.
    """

    def __init__(self, storage: Path, *, port: int | None = None, wanted: bool = True) -> None:
        self.wanted = wanted
        self._url = os.environ.get("PREFECT_API_URL") or _announced(storage)
        arguments = [] if port is None else [str(port)]
        self._child = Child("flows.hosting.server_process", *arguments) if wanted and not self._url else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        if self._child:
            self._child.stop()

    @contextmanager
    def connect(self) -> Iterator[str]:
        """Point Prefect at the server, and yield the address of its UI."""
        from httpx import HTTPError
        from prefect import get_client
        from prefect.settings import PREFECT_API_URL, PREFECT_UI_URL, temporary_settings

        try:
            self._url = self._url or (self._child.first_line() if self._child else "")
        except ChildProcessError as error:
            raise InputError(f"Prefect's server did not start. {error}") from None
        with temporary_settings({PREFECT_API_URL: self._url}):
            try:
                with get_client(sync_client=True) as client:
                    client.read_flows(limit=1)  # Unlike its health check, this needs credentials.
            except (HTTPError, ValueError) as error:
                raise InputError(f"The Prefect server at {self._url} {_remedy(error)}") from None
            yield PREFECT_UI_URL.value() or self._url.removesuffix("/api")

    @contextmanager
    def announce(self, storage: Path) -> Iterator[None]:
        """Let other commands on this storage folder find the server, for as long as this process lives."""
        establish(storage)
        try:
            lock = _serving_lock(storage).acquire(blocking=False)
        except Timeout:
            raise InputError(f"Another `nerloom serve` is using {storage}. Stop it first.") from None
        with lock:
            write_atomically(storage / "server", str(self._url))
            try:
                yield
            finally:
                (storage / "server").unlink(missing_ok=True)


def _remedy(error: Exception) -> str:
    if (status := getattr(getattr(error, "response", None), "status_code", None)) in (401, 403):
        return "wants valid credentials. Set PREFECT_API_AUTH_STRING, or for Prefect Cloud PREFECT_API_KEY."
    cause = status or type(error).__name__
    return f"does not answer ({cause}). Start it, unset PREFECT_API_URL, or run with --no-tracking."


def _serving_lock(storage: Path) -> FileLock:
    return FileLock(storage / "locks" / "server")


def _announced(storage: Path) -> str | None:
    if not (storage / "server").is_file() or not is_store(storage):
        return None
    with suppress(Timeout), _serving_lock(storage).acquire(blocking=False):
        return None
    return (storage / "server").read_text(encoding="utf-8")
