"""Reading the patterns and forced lists that a model applies beside its systems."""

from pathlib import Path

from nerloom.corpus.name_lists import Case
from nerloom.model.parts import save_part
from nerloom.model.rules.book import RuleBook
from storage.checkpoints import InputFile


def read_rules(
    folder: Path,
    lists: list[InputFile],
    patterns: list[InputFile],
    language: str,
    labels: list[str],
    case: Case,
    encoding: str,
    rename: dict[str, str | None],
) -> None:
    paths = [file.path for file in lists], [file.path for file in patterns]
    save_part(RuleBook.read(*paths, language, labels, case=case, encoding=encoding, rename=rename), folder)
