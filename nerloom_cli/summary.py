"""What the commands print of a run, and of the registry."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import typer

from nerloom.base.errors import InputError
from nerloom.base.terminal import as_typed, printable
from nerloom_cli.output import say
from storage.registry import Registry

if TYPE_CHECKING:
    from flows.outcome import Outcome
    from tasks.running.watching import StageRecord

_COLOURS = {"built": "green", "cached": "cyan", "would run": "yellow"}


def print_stages(results: Iterable[StageRecord]) -> None:
    for result in results:
        status = typer.style(result.status.capitalize(), fg=_COLOURS.get(result.status))
        if result.status == "built":
            # The first step that had a predecessor says most about why the stage reran.
            why = next((reason for reason in result.reasons if not reason.endswith("not built yet")), "")
            lines = [f"{result.seconds:6.1f} s  {why}"]
        else:
            lines = result.reasons
        details = f"\n{' ' * 21}".join(map(printable, lines))
        typer.echo(f"{result.name:<11}{status}{' ' * (10 - len(result.status))}{details}".rstrip())


def print_outcome(outcome: Outcome) -> None:
    print_stages(outcome.stages)
    if not outcome.model or not outcome.report:
        return
    typer.echo("\n" + "\n".join(_system_rows(outcome.systems, outcome.selected)) + "\n")
    for note in outcome.notes:
        typer.echo(printable(note))
    typer.echo(f"Report: {as_typed(outcome.report)}")
    verdict, storage, model = outcome.verdict, outcome.storage, outcome.model
    if verdict and verdict.is_live:
        typer.echo(verdict.text)
        model = storage
    elif verdict:
        typer.secho(verdict.text, fg="yellow", bold=True)
    typer.echo(f"To tag with it: nerloom tag {as_typed(model)} FILE")


def versions(registry: Registry) -> list[dict[str, Any]]:
    """Newest first."""
    try:
        live = registry.live()
    except InputError as error:  # Its remedy is to choose from this list.
        say(str(error))
        live = None
    return [
        {"version": name, "live": name == live}
        | {"path": str(folder) if ((folder := registry.folder(name)) / "model.json").is_file() else None}
        | record.model_dump(mode="json")
        for name, record in reversed(registry.read().versions.items())
    ]


def print_versions(rows: list[dict[str, Any]]) -> None:
    width = max([len("system"), *(len(row["system"]) for row in rows)])
    typer.echo(f"{'version':<14}{'added (UTC)':<18}{'system':<{width}}  dev F1  standing")
    for row in rows:
        standing = ("live" if row["live"] else row["standing"]) + ("" if row["path"] else ", pruned")
        f1 = "-" if row["dev_f1"] is None else f"{100 * row['dev_f1']:.2f}"
        typer.secho(
            f"{row['version']:<14}{row['added'][:16].replace('T', ' '):<18}{row['system']:<{width}}"
            f"{f1:>8}  {standing}",
            fg="green" if row["live"] else None if row["standing"] == "passed" else "yellow",
        )
        if row["live"] or row["standing"] != "passed":
            typer.echo(f"  {row['reason']}")


def _system_rows(systems: list[dict[str, Any]], selected: str | None) -> list[str]:
    splits = [split for split in ("dev", "test") if (systems[0][split] or {}).get("gold")]
    measures = {"P": "precision", "R": "recall", "F1": "f1"}
    columns = {f"{split} {short}": (split, name) for split in splits for short, name in measures.items()}
    width = max(len("system"), *(len(system["name"]) for system in systems))
    rows = ["system".ljust(width) + "".join(f"{title:>9}" for title in columns)]
    for system in systems:
        scores = "".join(f"{100 * system[split][name]:9.2f}" for split, name in columns.values())
        mark = "  selected" if system["name"] == selected else ""
        rows.append(system["name"].ljust(width) + scores + mark)
    return rows
