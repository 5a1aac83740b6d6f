"""Child processes that end with their parent, even if it is killed."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from tempfile import TemporaryFile
from threading import Thread

_PARENT = "NERLOOM_PARENT_PID"
_STOP_SECONDS, _POLL_SECONDS = 20, 0.2


class Child:
    """One of our modules as a program. It prints a line when it is ready, and stops when its input closes."""

    def __init__(self, module: str, *arguments: str) -> None:
        self._log, self._is_ready = TemporaryFile("w+"), False  # noqa: SIM115
        # -P keeps a user's own modules out of the way. In a session of its own, it outlasts a Ctrl-C.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            start_new_session=True,
        )

    def first_line(self) -> str:
        """If it ends without one, the error holds the last line of its standard error."""
        assert self._process.stdout
        if line := self._process.stdout.readline().strip():
            self._is_ready = True
            return line
        self._process.wait()
        self._log.seek(0)
        raise ChildProcessError(self._log.read().strip().rpartition("\n")[2])

    def stop(self) -> None:
        """One that is still starting is not waited for."""
        if not self._is_ready:
            self._process.terminate()
        with self._log, suppress(subprocess.TimeoutExpired):
            self._process.communicate(timeout=_STOP_SECONDS if self._is_ready else 0.05)


def when_input_closes(callback: Callable[[], object]) -> None:
    """For a `Child`. A thread waits, since Windows' event loop cannot watch a pipe."""

    def wait() -> None:
        while os.read(0, 1024):
            pass
        callback()

    Thread(target=wait, daemon=True).start()


def adopt_children() -> None:
    """For children that a library starts: those that call `end_with_parent` will not outlive this process."""
    os.environ[_PARENT] = str(os.getpid())


def end_with_parent() -> None:
    """Does nothing unless the parent has called `adopt_children`."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(_POLL_SECONDS)
        os._exit(1)

    if parent := os.environ.pop(_PARENT, None):
        Thread(target=watch, args=[int(parent)], daemon=True).start()
