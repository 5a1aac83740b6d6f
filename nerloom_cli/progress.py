"""A run's progress on standard error: a bar a stage in a terminal, and a line a stage in a log."""

import os
import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from nerloom.base.errors import InputError
from nerloom_cli.output import is_refusal, say
from tasks.running.watching import Observer, Watch

_INTERRUPTED = 130


class Bar(Observer):
    def __init__(self, name: str, bars: Progress, quiet: bool) -> None:
        self.messages: dict[str, None] = {}
        self._name, self._bars = name, bars
        self._task = bars.add_task(name, total=None)
        self._announced = bars.console.is_terminal or quiet

    def log(self, message: str) -> None:
        self.messages[message] = None

    def progress(self, fraction: float) -> None:
        # Never quite complete, or the clock would stop before the stage's next batch of steps.
        self._bars.update(self._task, total=1, completed=min(fraction, 0.999))
        if not self._announced:
            self._announced = True
            say(f"{self._name}: building")


@contextmanager
def _watch(name: str, *, quiet: bool) -> Iterator[Observer]:
    """A stage's messages wait until it has succeeded, so that an error stands alone."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bars:
        yield (bar := Bar(name, bars, quiet))
    for message in bar.messages:
        say(f"{name}: {message}")


@contextmanager
def shown(resume: str) -> Iterator[Watch]:
    """Gives what follows a run's stages. If one fails or is interrupted, says which, and how to carry on."""
    # Prefect's log still reaches the UI. The terminal gets ours.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    begun = ["the run"]

    def watch(name: str) -> AbstractContextManager[Observer]:
        begun.append(name)
        # The first stage reads the input, and a message about a bad file should stand alone.
        return _watch(name, quiet=len(begun) == 2)

    try:
        yield watch
    except KeyboardInterrupt:
        say(f"Stopped in {begun[-1]}. What was finished is kept. To resume: {resume}")
        # A kernel cannot be interrupted, and the store is safe against a sudden exit.
        os._exit(_INTERRUPTED)
    except Exception as error:
        if isinstance(error, InputError) or is_refusal(error):
            raise
        if not isinstance(error, OSError):
            traceback.print_exception(error)
        say(f"{begun[-1]} failed: {error}\nWhat was finished is kept. To resume: {resume}")
        raise typer.Exit(1) from None
