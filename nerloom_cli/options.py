"""The arguments and options that several commands share."""

from collections.abc import Callable
from dataclasses import dataclass, is_dataclass, replace
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from nerloom.corpus.format_names import READ_FORMATS
from nerloom.corpus.options import WRITE_FORMATS, ReadOptions

Model = Annotated[Path, typer.Argument(help="A model folder, or a storage folder for its live model.")]
Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files, folders or globs.")]
To = Annotated[str | None, typer.Option("--to", metavar="FORMAT", help=f"One of {', '.join(WRITE_FORMATS)}.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write to this file.")]
Rename = Annotated[
    list[str] | None,
    typer.Option(metavar="OLD=NEW", help="Rename a label, in the gold and the predictions. OLD= drops it."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Tracking = Annotated[bool, typer.Option(help="Record the run in Prefect. It starts faster without.")]
Gazetteers = Annotated[
    list[Path] | None, typer.Option(metavar="PATH", help="Name lists to lay over the model.")
]
Patterns = Annotated[list[Path] | None, typer.Option(metavar="PATH", help="Patterns to lay over the model.")]


def reading_option(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, rich_help_panel="Reading")


Format = Annotated[
    str | None,
    reading_option("--format", "NAME", f"By default recognised. One of {', '.join(READ_FORMATS)}."),
]
Encoding = Annotated[
    str | None, reading_option("--encoding", "NAME", "Of files without a byte-order mark; by default UTF-8.")
]
Labels = Annotated[
    str | None, reading_option("--labels", "TAGS", "What integer tags stand for, from 0: O,B-PER,I-PER.")
]
TokenColumn = Annotated[
    str | None,
    reading_option("--token-column", "COLUMN", "The number, heading or key of the tokens or text."),
]
TagColumn = Annotated[
    str | None,
    reading_option(
        "--tag-column",
        "COLUMN",
        "The number, heading or key of the tags or spans. Several, as in 3,4, may overlap.",
    ),
]
Documents = Annotated[
    str | None,
    reading_option("--documents", "UNIT", "What a document is in raw text: line, paragraph or file."),
]
TextColumn = Annotated[
    str | None, reading_option("--text-column", "COLUMN", "The heading, key or number of a table's texts.")
]
IdColumn = Annotated[str | None, reading_option("--id-column", "COLUMN", "That of their ids; by default id.")]


@dataclass(frozen=True)
class Reading:
    """How to read files, as it was typed."""

    format: Format = None
    encoding: Encoding = None
    labels: Labels = None
    token_column: TokenColumn = None
    tag_column: TagColumn = None

    @property
    def tags(self) -> tuple[str, ...]:
        return tuple(tag.strip() for tag in self.labels.split(",")) if self.labels else ()

    def options(self, *, predicted: bool = False) -> ReadOptions:
        encoding = self.encoding or "utf-8"
        return ReadOptions(self.format, encoding, self.tags, self.token_column, self.tag_column, predicted)


@dataclass(frozen=True)
class RawReading(Reading):
    """How to read files that are to be tagged."""

    documents: Documents = None
    text_column: TextColumn = None
    id_column: IdColumn = None

    def options(self, *, predicted: bool = False) -> ReadOptions:
        return replace(
            super().options(),
            documents=self.documents,
            text_column=self.text_column,
            id_column=self.id_column,
        )


def with_option_group(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of the command's one dataclass parameter as options, and gather them again."""
    own = signature(command).parameters.values()
    [group] = [parameter for parameter in own if is_dataclass(parameter.annotation)]
    fields = signature(group.annotation).parameters

    @wraps(command)
    def spread(**values: Any) -> None:
        gathered = group.annotation(**{name: values.pop(name) for name in fields})
        command(**values, **{group.name: gathered})

    shown = [each for each in (*own, *fields.values()) if each is not group]
    vars(spread)["__signature__"] = Signature([each.replace(kind=Parameter.KEYWORD_ONLY) for each in shown])
    spread.__annotations__ = {each.name: each.annotation for each in shown}
    return spread
