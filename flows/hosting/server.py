"""Finds a Prefect server, or starts one. Nothing here imports Prefect until it has to."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Self

from filelock import FileLock, Timeout

from nerloom.base.errors import InputError
from storage.files import write_atomically
from storage.layout import establish, is_store

_STOP_SECONDS = 20


class Server:
    """The configured server, else that of a running `nerloom serve`, else one of our own.

    Ours starts in the background at once, so the caller can get on with other work until `connect`.
    With a `port`, it also has the UI and the scheduler.
    """

    def __init__(self, storage: Path, *, port: int | None = None, wanted: bool = True) -> None:
        self.wanted = wanted
        self._url = os.environ.get("PREFECT_API_URL") or _announced(storage)
        self._process: subprocess.Popen[str] | None = None
        self._log = TemporaryFile("w+")  # noqa: SIM115
        if wanted and not self._url:
            # -P keeps a user's own flows.py out of the way. In a session of its own, the server outlasts
            # a Ctrl-C for long enough to record it.
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-m",
                    "flows.hosting.server_process",
                    *([] if port is None else [str(port)]),
                ],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                text=True,
                start_new_session=True,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        if self._process:
            if not self._url:
                self._process.terminate()
            # Closing its standard input stops it. A server that is still starting is not waited for.
            with suppress(subprocess.TimeoutExpired):
                self._process.communicate(timeout=_STOP_SECONDS if self._url else 0.05)
        self._log.close()

    @contextmanager
    def connect(self) -> Iterator[str]:
        """Point Prefect at the server, and yield the address of its UI."""
        from prefect import get_client
        from prefect.settings import PREFECT_API_URL, PREFECT_UI_URL, temporary_settings

        self._url = self._url or self._await_start()
        with temporary_settings({PREFECT_API_URL: self._url}):
            with get_client(sync_client=True) as client:
                if error := client.api_healthcheck():
                    raise InputError(
                        f"The Prefect server at {self._url} does not answer ({type(error).__name__}). "
                        "Start it, unset PREFECT_API_URL, or run with --no-tracking."
                    )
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

    def _await_start(self) -> str:
        assert self._process and self._process.stdout
        if url := self._process.stdout.readline().strip():
            return url
        self._log.seek(0)
        cause = self._log.read().strip().rpartition("\n")[2]
        raise InputError(f"Prefect's server did not start. {cause}")


def _serving_lock(storage: Path) -> FileLock:
    return FileLock(storage / "locks" / "server")


def _announced(storage: Path) -> str | None:
    if not (storage / "server").is_file() or not is_store(storage):
        return None
    with suppress(Timeout), _serving_lock(storage).acquire(blocking=False):
        return None
    return (storage / "server").read_text(encoding="utf-8")
