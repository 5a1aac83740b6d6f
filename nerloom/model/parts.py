"""The learnt parts of a model, each a folder of arrays with a part.json that says what it makes and needs."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from nerloom.features.catalogue import built_in_sources
from nerloom.features.embedding import Embedding
from nerloom.features.encoder.part import Encoder
from nerloom.features.gazetteer import Gazetteer
from nerloom.features.seed_words import SeedWords
from nerloom.features.table import Part, Source, by_column
from nerloom.features.usual_tags import UsualTags
from nerloom.system import System
from nerloom.system.corpus_column import CorpusColumn

DESCRIPTION = "part.json"
_KINDS: dict[str, type[Part]] = {
    "corpus_column": CorpusColumn,
    "embedding": Embedding,
    "encoder": Encoder,
    "gazetteer": Gazetteer,
    "seed_words": SeedWords,
    "system": System,
    "usual_tags": UsualTags,
}


def save_part(part: Part, folder: Path) -> None:
    kind = next(name for name, kind in _KINDS.items() if isinstance(part, kind))
    details = part.save(folder) | {"kind": kind, "columns": list(part.columns), "needs": list(part.needs)}
    (folder / DESCRIPTION).write_text(json.dumps(details))


def describe_part(folder: Path) -> dict[str, Any]:
    return json.loads((folder / DESCRIPTION).read_bytes())


def load_part(folder: Path) -> Any:
    details = describe_part(folder)
    return _KINDS[details["kind"]].load(folder, details)


def sources_for(language: str, others: Iterable[Source] = ()) -> dict[str, Source]:
    """Who makes each column: the sources that every model of the language has, then `others`."""
    return by_column([*built_in_sources(language), *others])
