"""The end of a flow run, as the UI shows it."""

from typing import Any

from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact, create_table_artifact
from prefect.states import Completed, State

from flows.job import Report


def conclude(report: Report | None) -> State:
    """Show the scores, and end the flow run in a state that says whether its model is live."""
    if not report:
        return Completed()
    rows = [_row(system, report.summary["selected"]) for system in report.summary["systems"]]
    create_table_artifact(rows, key="nerloom-scores", description="Entity scores of each system, in percent")
    if not (verdict := report.verdict):
        return Completed()
    create_markdown_artifact(verdict.text, key="nerloom-verdict", description="What became of the model")
    if verdict.is_live:
        get_run_logger().info("%s", verdict.text)
        return Completed(message=verdict.text)
    get_run_logger().warning("%s", verdict.text)
    return Completed(name="HeldBack", message=verdict.text)


def _row(system: dict[str, Any], selected: str) -> dict[str, Any]:
    scores = {
        f"{split} {measure}": round(100 * system[split][measure], 2)
        for split in ("dev", "test")
        for measure in ("precision", "recall", "f1")
        if system[split]
    }
    return {"system": system["name"], **scores, "selected": "yes" if system["name"] == selected else ""}
