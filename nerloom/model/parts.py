"""The learnt parts of a model, each a folder of arrays with a part.json that says what it makes and needs."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from nerloom.features.catalogue import FAMILIES, built_in_makers
from nerloom.features.encoder.part import Encoder
from nerloom.features.table import ColumnMaker, Part, by_column
from nerloom.model.rules.book import RuleBook
from nerloom.system import System
from nerloom.system.corpus_column import CorpusColumn

DESCRIPTION = "part.json"
_PARTS: list[type[Part]] = [
    System,
    CorpusColumn,
    Encoder,
    RuleBook,
    *(each.part for each in FAMILIES.values() if each.part),
]
_KINDS = {part.kind: part for part in _PARTS}


def save_part(part: Part, folder: Path) -> None:
    details = part.save(folder) | {
        "kind": part.kind,
        "columns": list(part.columns),
        "needs": list(part.needs),
    }
    (folder / DESCRIPTION).write_text(json.dumps(details))


def describe_part(folder: Path) -> dict[str, Any]:
    return json.loads((folder / DESCRIPTION).read_bytes())


def load_part(folder: Path) -> Any:
    details = describe_part(folder)
    return _KINDS[details["kind"]].load(folder, details)


def makers_for(language: str, others: Iterable[ColumnMaker] = ()) -> dict[str, ColumnMaker]:
    """Who makes each column: the makers that every model of the language has, then `others`."""
    return by_column([*built_in_makers(language), *others])
