"""What the UI shows beside the states: logs and progress during a stage, and scores at the end."""

from contextlib import suppress
from contextvars import copy_context
from threading import Event, Thread
from typing import Any, Self

from prefect import get_run_logger
from prefect.artifacts import (
    create_markdown_artifact,
    create_progress_artifact,
    create_table_artifact,
    update_progress_artifact,
)
from prefect.states import Completed, Failed, State

from tasks.evaluate import Evaluated
from tasks.publish import Verdict
from tasks.running.run import Run
from tasks.running.watching import Observer

PROGRESS_SECONDS = 3.0
HELD_BACK = "HeldBack"


class PrefectObserver(Observer):
    """Writes to the current task run, and passes everything on to `local`."""

    def __init__(self, stage: str, local: Observer) -> None:
        self._stage, self._local, self._logger = stage, local, get_run_logger()
        self._percent = 0.0
        self._ended = Event()
        self._painter = Thread(target=copy_context().run, args=[self._paint], daemon=True)

    def __enter__(self) -> Self:
        self._painter.start()
        return self

    def __exit__(self, error: object, *_: Any) -> None:
        if not error:
            self._percent = 100.0
        self._ended.set()
        self._painter.join()

    def log(self, message: str) -> None:
        self._logger.info("%s", message)
        self._local.log(message)

    def detail(self, message: str) -> None:
        self._logger.info("%s", message)

    def progress(self, fraction: float) -> None:
        self._percent = 100 * fraction
        self._local.progress(fraction)

    def _paint(self) -> None:
        """In a thread of its own, so no step waits for the server. A short stage gets no bar."""
        if ended := self._ended.wait(PROGRESS_SECONDS):
            return
        # A server that is restarting is no reason to disturb the stage.
        with suppress(Exception):
            bar: Any = create_progress_artifact(shown := self._percent, description=self._stage)
            while not ended:
                ended = self._ended.wait(PROGRESS_SECONDS)
                if shown != self._percent:
                    update_progress_artifact(bar, shown := self._percent)


def conclude(run: Run, evaluated: Evaluated, verdict: Verdict) -> State:
    """Show the scores, and end the flow run in a state that says whether its model is live."""
    if not run.tracked or not evaluated:
        return Completed()
    rows = [_row(system, evaluated.selected) for system in evaluated.systems]
    create_table_artifact(rows, key="nerloom-scores", description="Entity scores of each system, in percent")
    if not verdict:
        return Completed()
    create_markdown_artifact(verdict.text, key="nerloom-verdict", description="What became of the model")
    if verdict.is_live:
        get_run_logger().info("%s", verdict.text)
        return Completed(message=verdict.text)
    get_run_logger().warning("%s", verdict.text)
    return Failed(name=HELD_BACK, message=verdict.text)


def _row(system: dict[str, Any], selected: str) -> dict[str, Any]:
    scores = {
        f"{split} {measure}": round(100 * system[split][measure], 2)
        for split in ("dev", "test")
        for measure in ("precision", "recall", "f1")
        if system[split] and system[split]["gold"]
    }
    return {"system": system["name"], **scores, "selected": "yes" if system["name"] == selected else ""}
