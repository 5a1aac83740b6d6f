"""How today's training data differs from what an earlier model learnt."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Self

from nerloom.corpus.pieces import Mention, Pieces
from nerloom.gate.record import Record
from nerloom.model.model import Model

_KEPT = 0.9
"""The share of its text that must be left. Mending a typo or deleting a bad document loses a little."""
_NO_SHORTER = 0.99
_FEWEST_UPHEAVED = 3


@dataclass(frozen=True)
class Change:
    cut: str = ""
    """In words, if much of the earlier text is gone."""
    upheaval: str = ""
    """In words, if most of a label's entities are now marked otherwise, which is no mere correction."""
    is_same: bool = False
    """Whether the text and its annotations are as they were."""

    @property
    def only_adds(self) -> bool:
        """Corrections count as additions."""
        return not self.cut and not self.upheaval

    @classmethod
    def between(cls, old: Record, new: Record) -> Self:
        before, now = Pieces(old.annotated), Pieces(new.annotated)
        kept = 1 - before.share(~before.known_from(now.fingerprint()))
        growth = (now.sizes.sum() + 1) / (before.sizes.sum() + 1)
        is_cut = kept < _KEPT or growth < _NO_SHORTER
        marked, marked_now = before.mentions(old.annotated), now.mentions(new.annotated)
        names, names_now = (
            Counter((each.name, each.label) for each in side) for side in (marked, marked_now)
        )
        return cls(
            cut=next(
                _cuts(old.files, new.files, kept) if is_cut else _shrunk(old.resources, new.resources), ""
            ),
            upheaval=_upheaval(marked, marked_now, set(now.keys.tolist())),
            is_same=bool(kept == growth == 1 and names == names_now and old.resources == new.resources),
        )

    @classmethod
    def since(cls, old: Model, new: Record) -> Self:
        """For a model without a record. How it tags the text that it learnt stands for its annotations."""
        now, trained_on = Pieces(new.annotated), old.trained_on
        kept, learnt = trained_on.share_found_in(new.annotated), trained_on.pieces(new.annotated, now)
        marked = now.mentions(list(old.tag_many(new.annotated)))
        upheaval = _upheaval(marked, now.mentions(new.annotated), set(compress(now.keys.tolist(), learnt)))
        training = Pieces(new.train)
        is_same = (
            kept >= _NO_SHORTER and training.share(trained_on.pieces(new.train, training)) >= _NO_SHORTER
        )
        return cls("" if kept >= _KEPT else next(_cuts({}, new.files, kept)), upheaval, is_same)


def _cuts(before: dict[str, int], now: dict[str, int], kept: float) -> Iterator[str]:
    """What shows that text is gone, the most telling first."""
    if len(before) == len(now) == 1:  # It may have been renamed.
        before = dict(zip(now, before.values(), strict=True))
    for file in sorted(before, key=lambda file: now.get(file, 0) - before[file]):
        if file not in now:
            yield f"{file} is gone, and had {_documents(before[file])}."
        elif now[file] < before[file]:
            yield f"{file} has {_documents(now[file])}, and had {before[file]:,}."
    files = next(iter(now)) if len(now) == 1 else "The training data"
    yield f"{files} has {_documents(sum(now.values()))}, with {kept:.0%} of the text that was learnt before."


def _shrunk(before: dict[str, int], now: dict[str, int]) -> Iterator[str]:
    for what, count in before.items():
        if now.get(what, 0) < _KEPT * count:
            yield f"There are {now.get(what, 0):,} {what}, and there were {count:,}."


def _documents(count: int) -> str:
    return f"{count:,} document{'s' * (count != 1)}"


def _upheaval(before: Iterable[Mention], now: Iterable[Mention], shared_pieces: set[int]) -> str:
    today, label_at = set(now), {mention[:3]: mention.label for mention in sorted(now)}
    fates: dict[str, Counter[str | None]] = {}
    for mention in sorted(before):
        if mention.piece in shared_pieces:
            fate = mention.label if mention in today else label_at.get(mention[:3])
            fates.setdefault(mention.label, Counter())[fate] += 1
    sentences = []
    for label, counts in sorted(fates.items()):
        total, changed = counts.total(), counts.total() - counts.pop(label, 0)
        if changed >= _FEWEST_UPHEAVED and 2 * changed > total:
            fate, count = counts.most_common(1)[0]
            became = f"are now {fate}" if fate else "are no longer marked as they were"
            sentences.append(f"{count:,} of the {total:,} {label} entities {became}.")
    return " ".join(sentences[:3])
