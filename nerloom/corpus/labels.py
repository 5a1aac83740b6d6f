"""What is done about a file's labels: renaming them, and telling which are completely marked."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from nerloom.base.errors import InputError
from nerloom.corpus.document import Document
from nerloom.corpus.source import Corpus, dropped_entity, quoted

Renaming = Mapping[str, str | None]
"""None drops a label."""
_PLAINLY_MISSING = 30
"""A file that should have this many entities of a label, at the others' rate, lacks them by design."""


def parse_renaming(assignments: Iterable[str]) -> dict[str, str | None]:
    pairs = [assignment.partition("=") for assignment in assignments]
    for old, equals, _ in pairs:
        if not old.strip() or not equals:
            raise InputError(f"--rename takes OLD=NEW, or OLD= to drop a label, but got {quoted(old)}.")
    return {old.strip(): new.strip() or None for old, _, new in pairs}


def renamed(corpus: Corpus, names: Renaming) -> Corpus:
    """All at once, so two labels can change places."""
    if not names:
        return corpus
    documents, dropped = [], list(corpus.dropped)
    for document in corpus.documents:
        pairs = [(entity, names.get(entity.label, entity.label)) for entity in document.entities]
        dropped += [
            dropped_entity(document, entity, "`rename` drops its label") for entity, new in pairs if not new
        ]
        entities = {(*entity[:2], new): entity._replace(label=new) for entity, new in pairs if new}
        lines = {
            (a, b, names.get(old) or old): at for (a, b, old), at in (document.entity_lines or {}).items()
        }
        covers = document.covers and frozenset(filter(None, (names.get(old, old) for old in document.covers)))
        documents.append(
            replace(document, entities=list(entities.values()), covers=covers, entity_lines=lines or None)
        )
    return Corpus(documents, dropped, corpus.repairs)


def labels_in(documents: Iterable[Document]) -> list[str]:
    return sorted({entity.label for document in documents for entity in document.entities})


def require_shared_label(
    file: str, own: Sequence[str], others: Sequence[str], whose: str, how: str = "--rename {}={}"
) -> None:
    """A score of 0 would hide the cause."""
    if own and others and not set(own) & set(others):
        old, new = next(
            ((a, b) for a in own for b in others if a[:3].lower() == b[:3].lower()), (own[0], "NEW")
        )
        raise InputError(
            f"{file} has the labels {', '.join(own)}, and {whose} has {', '.join(others)}. They share none, "
            f"so nothing can match. Pair them up, as in {how.format(old, new)}."
        )


@dataclass(frozen=True)
class Usage:
    """How often some text uses each label, where it marks that label completely."""

    entities: dict[str, int]
    characters: dict[str, int]

    @classmethod
    def of(cls, documents: Sequence[Document]) -> Self:
        """Only the files that use a label count toward its rate."""
        entities, characters = Counter[str](), Counter[str]()
        for own in _by_file(documents).values():
            counts, size = Counter(it.label for each in own for it in each.entities), _size(own)
            entities += counts
            characters += Counter(dict.fromkeys(counts, size))
        return cls(dict(entities), dict(characters))

    def infer_covers(self, documents: Sequence[Document]) -> Iterator[str]:
        """Set `covers` in each file that plainly leaves out a label, and say so."""
        for file, own in _by_file(documents).items():
            used, size = labels_in(own), _size(own)
            missing = [
                label
                for label, count in sorted(self.entities.items())
                if label not in used and min(count, count * size / self.characters[label]) >= _PLAINLY_MISSING
            ]
            if missing and self.entities.keys() & used and all(each.covers is None for each in own):
                covers = frozenset([*self.entities, *used]).difference(missing)
                for document in own:
                    document.covers = covers
                yield (
                    f"{file} never uses {' or '.join(missing)}, which other files often do, so it is taken "
                    "to say nothing about that. If it really has none, list every label in its `covers`."
                )


def _by_file(documents: Iterable[Document]) -> dict[str, list[Document]]:
    files = defaultdict(list)
    for document in documents:
        files[document.source].append(document)
    return files


def _size(documents: Iterable[Document]) -> int:
    return sum(len(each.text) for each in documents)
