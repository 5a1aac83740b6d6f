"""Progress on standard error: a bar a stage in a terminal, and a line a stage in a log."""

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from nerloom.terminal import printable
from tasks.run import Observer

_INTERRUPTED = 130


def say(message: str) -> None:
    typer.echo("\n".join(map(printable, message.split("\n"))), err=True)


class Bar(Observer):
    def __init__(self, name: str, bars: Progress) -> None:
        self.messages: dict[str, None] = {}
        self._name, self._bars = name, bars
        self._task = bars.add_task(name, total=None)
        self._announced = bars.console.is_terminal

    def log(self, message: str) -> None:
        self.messages[message] = None

    def progress(self, fraction: float) -> None:
        # Never quite complete, or the clock would stop before the stage's next batch of steps.
        self._bars.update(self._task, total=1, completed=min(fraction, 0.999))
        if not self._announced and self._name != "ingest":
            self._announced = True
            say(f"{self._name}: building")


@contextmanager
def watch(name: str) -> Iterator[Observer]:
    """A stage's messages wait until it has succeeded, so that an error stands alone."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bars:
        yield (bar := Bar(name, bars))
    for message in bar.messages:
        say(f"{name}: {message}")


def quieten_prefect() -> None:
    """Its log still reaches the UI. The terminal gets ours."""
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")


def stop(error: BaseException, work: str, resume: str) -> NoReturn:
    """End a command whose work failed or was interrupted, and say how to carry on."""
    if isinstance(error, KeyboardInterrupt):
        say(f"Stopped in {work}. To resume: {resume}")
        # A kernel cannot be interrupted, and the store is safe against a sudden exit.
        os._exit(_INTERRUPTED)
    if not isinstance(error, OSError):
        traceback.print_exception(error)
    say(f"{work} failed: {error}\nWhat was finished is kept. To resume: {resume}")
    raise typer.Exit(1)
