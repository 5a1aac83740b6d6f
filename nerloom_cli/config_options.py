"""Which config a command uses, and the options that are laid over it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nerloom.base.errors import InputError
from nerloom.sample import CONFIG
from nerloom_cli.options import Documents, Reading, TextColumn
from nerloom_cli.output import say

if TYPE_CHECKING:
    from nerloom.config import Config

DEFAULT_CONFIG = Path(CONFIG)
_OUTSIDE_DATA = ("language", "recipe", "storage")


def _override(text: str, metavar: str, *names: str) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel="Over the config")


ConfigFile = Annotated[
    Path | None, typer.Argument(metavar="[CONFIG]", help=f"By default, {DEFAULT_CONFIG}.", show_default=False)
]
Train = Annotated[list[str] | None, _override("Annotated text. With it, CONFIG is optional.", "PATH")]
Dev = Annotated[list[str] | None, _override("Annotated text that chooses the system.", "PATH")]
Test = Annotated[list[str] | None, _override("Annotated text that is only scored.", "PATH")]
Raw = Annotated[list[str] | None, _override("Raw text: plain, Markdown, HTML or tables.", "PATH")]
Lists = Annotated[list[str] | None, _override("Name lists, a name a line.", "PATH")]
Patterns = Annotated[list[str] | None, _override("Patterns for the model to apply.", "PATH")]
Language = Annotated[str | None, _override("An ISO 639 code.", "CODE")]
Recipe = Annotated[str | None, _override("The systems to train.", "NAME")]
Storage = Annotated[str | None, _override("The folder for checkpoints and models.", "FOLDER")]
Settings = Annotated[list[str] | None, _override("Any setting, as train.folds=10.", "KEY=VALUE", "--set")]


@dataclass(frozen=True)
class Overrides(Reading):
    """Each is named after its key in the config."""

    train: Train = None
    dev: Dev = None
    test: Test = None
    unannotated: Raw = None
    documents: Documents = None
    text_column: TextColumn = None
    gazetteers: Lists = None
    patterns: Patterns = None
    language: Language = None
    recipe: Recipe = None
    storage: Storage = None
    incomplete: Annotated[bool, _override("Unmarked training text may hold names.", "", "--incomplete")] = (
        False
    )
    set: Settings = None

    def over(self, config: Path | None) -> Config:
        from nerloom.config import load_config, parse_override

        given = asdict(self) | {"labels": list(self.tags)}
        assignments, incomplete = given.pop("set") or (), given.pop("incomplete")
        values = {key if key in _OUTSIDE_DATA else f"data.{key}": given[key] for key in given if given[key]}
        values |= {"data.complete": False} if incomplete else {}
        values |= dict(map(parse_override, assignments))
        from_lists = self.unannotated and (self.gazetteers or self.patterns) and not DEFAULT_CONFIG.exists()
        needs_file = config or not ("data.train" in values or from_lists)
        if not needs_file and DEFAULT_CONFIG.exists():
            say(f"With --train and no CONFIG, {DEFAULT_CONFIG} is not read.")
        return load_config(config_path(config) if needs_file else None, values)

    def as_typed(self) -> list[str]:
        options = asdict(self)
        words = ["--incomplete"] * options.pop("incomplete")
        for name, given in options.items():
            for value in [given] if isinstance(given, str) else given or ():
                words += [f"--{name.replace('_', '-')}", value]
        return words


def config_path(path: Path | None) -> Path:
    if path is None and not DEFAULT_CONFIG.exists():
        raise InputError(
            f"There is no {DEFAULT_CONFIG} here. Name a config, or start one with `nerloom init DIR`."
        )
    path = Path(path or DEFAULT_CONFIG)
    return path / DEFAULT_CONFIG if path.is_dir() else path
