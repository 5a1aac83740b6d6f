"""The model that is being served, which follows a storage folder's `live`."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread
from typing import NamedTuple

from nerloom.base.errors import InputError
from nerloom.model.folder import find_model
from nerloom.tagger import Tagger

POLL_SECONDS, RETRY_SECONDS = 0.5, 10.0
_TRIALS = ["Ada Okafor left Lisbon.", "It rained in Oslo. Ada Okafor left.", "ada okafor left lisbon"]
"""They take different routes, so that no request has to wait for a kernel to be loaded."""

log = logging.getLogger(__name__)


class Served(NamedTuple):
    version: str
    tagger: Tagger


class LiveModel:
    """A request reads `current` once. A new version takes its place only after it has tagged a trial text."""

    def __init__(self, path: Path, load: Callable[[Path], Served]) -> None:
        self._path, self._load = path, load
        self._folder = find_model(path)
        self.current = self._tried(self._folder)
        self.problem: str | None = None
        """Why `current` is not the live version."""
        self._refused, self._retry_at = self._folder, 0.0

    @contextmanager
    def following(self) -> Iterator[None]:
        def follow() -> None:
            while not ended.wait(POLL_SECONDS):
                self.refresh()

        ended = Event()
        Thread(target=follow, daemon=True).start()
        try:
            yield
        finally:
            ended.set()

    def refresh(self) -> None:
        try:
            if (folder := find_model(self._path)) != self._folder:
                if folder == self._refused and time.monotonic() < self._retry_at:
                    return
                self._refused, self._retry_at = folder, time.monotonic() + RETRY_SECONDS
                self.current, self._folder = self._tried(folder), folder
                log.info("Serving version %s.", self.current.version)
            self.problem = None
        except Exception as error:  # Whatever is wrong with the new version, the old one still works.
            problem = str(error) if isinstance(error, InputError | OSError) else repr(error)
            if problem != self.problem:
                log.warning("Still serving version %s. %s", self.current.version, problem)
            self.problem = problem

    def _tried(self, folder: Path) -> Served:
        served = self._load(folder)
        list(served.tagger.tag_many(_TRIALS))
        return served
