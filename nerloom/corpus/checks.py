"""What a corpus holds, what was dropped from it, and what looks like a mistake."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple, Self
from unicodedata import normalize

from nerloom.base.terminal import printable
from nerloom.corpus.document import Document, Entity, Line
from nerloom.corpus.layout import heading
from nerloom.corpus.source import Corpus, Dropped, Repair, line_at, line_of, quoted
from nerloom.corpus.spans import UNSPACED, cuts_word

RARE_BELOW = 10
# Shorter sentences, such as datelines, recur by chance.
_TELLING_CHARACTERS = 40
_TELLING_HAN_CHARACTERS = 15
_KINDS = {
    "rare-label": f"labels with fewer than {RARE_BELOW} training entities",
    "label-case": "labels that differ from another only in case or punctuation",
    "mixed-labels": "strings labelled in different ways",
    "cut-word": "spans that cut a word",
    "predicted": "documents whose entities have a model's confidence",
    "overlap": "documents that share text with an earlier split",
}


class Finding(NamedTuple):
    """Something that may be a mistake. The message quotes the corpus."""

    kind: str
    split: str
    file: str
    line: Line
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


@dataclass(frozen=True)
class SplitReport:
    documents: int
    labels: dict[str, int]
    """The entities that are used, by label."""
    dropped: list[Dropped]
    repairs: list[Repair]

    @property
    def entities(self) -> dict[str, int]:
        used, dropped = sum(self.labels.values()), sum(each.label is not None for each in self.dropped)
        return {"read": used + dropped, "used": used, "dropped": dropped}

    def summary(self) -> Iterator[str]:
        entities = "{read:,} entities read = {used:,} used + {dropped:,} dropped".format(**self.entities)
        yield f"{self.documents:,} document{'s' * (self.documents != 1)}, {entities}"
        if self.labels:
            yield ", ".join(f"{printable(label)} {count:,}" for label, count in self.labels.items())
        reasons = Counter(("entities" if each.label else "records", each.reason) for each in self.dropped)
        yield from (f"{what} dropped ({reason}): {count:,}" for (what, reason), count in reasons.items())
        repairs = Counter(repair.reason for repair in self.repairs)
        yield from (f"repairs ({reason}): {count:,}" for reason, count in repairs.items())


@dataclass(frozen=True)
class DataReport:
    splits: dict[str, SplitReport]
    findings: list[Finding]

    def summary(self) -> list[str]:
        """Counts alone, which are fit for a log that others can read."""
        found = Counter((finding.split, finding.kind) for finding in self.findings)
        lines = []
        for name, split in self.splits.items():
            counts = [f"{what}: {found[name, kind]:,}" for kind, what in _KINDS.items() if found[name, kind]]
            lines += [f"{name}: {line}" for line in (*split.summary(), *counts)]
        return lines

    def details(self) -> list[str]:
        """Every finding, repair and dropped entity with its place. These lines quote the corpus."""
        notes = [note for split in self.splits.values() for note in (*split.repairs, *split.dropped)]
        return [printable(str(note)) for note in (*self.findings, *notes)]

    def to_json(self) -> dict[str, Any]:
        splits = {
            name: {
                "documents": split.documents,
                "entities": split.entities,
                "labels": split.labels,
                "dropped": [each._asdict() for each in split.dropped],
                "repairs": [each._asdict() for each in split.repairs],
            }
            for name, split in self.splits.items()
        }
        return {"splits": splits, "findings": [finding._asdict() for finding in self.findings]}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        splits = {
            name: SplitReport(
                split["documents"],
                split["labels"],
                [Dropped(**each) for each in split["dropped"]],
                [Repair(**each) for each in split["repairs"]],
            )
            for name, split in data["splits"].items()
        }
        return cls(splits, [Finding(**finding) for finding in data["findings"]])


class _Mention(NamedTuple):
    split: str
    document: Document
    entity: Entity

    def finding(self, kind: str, message: str) -> Finding:
        line = line_of(self.document, self.entity)
        return Finding(kind, self.split, self.document.source, line, message)


def check_corpus(splits: dict[str, Corpus]) -> DataReport:
    """Check each split, and compare them. The one called "train", or else the first, is the training data."""
    reports, findings = {}, []
    firsts: dict[str, _Mention] = {}
    for name, corpus in splits.items():
        mentions = [_Mention(name, doc, entity) for doc in corpus.documents for entity in doc.entities]
        labels = dict(sorted(Counter(mention.entity.label for mention in mentions).items()))
        reports[name] = SplitReport(len(corpus.documents), labels, corpus.dropped, corpus.repairs)
        firsts = {mention.entity.label: mention for mention in reversed(mentions)} | firsts
        findings += [*_mixed_labels(mentions), *_cut_words(mentions), *_predicted(mentions)]
    if reports:
        training = reports.get("train") or next(iter(reports.values()))
        findings += [*_overlaps(splits), *_odd_labels(firsts, training.labels)]
    return DataReport(reports, findings)


def _odd_labels(firsts: dict[str, _Mention], trained: dict[str, int]) -> Iterator[Finding]:
    usual: dict[str, str] = {}
    for label in sorted(firsts, key=lambda label: (-trained.get(label, 0), label)):
        if (other := usual.setdefault(heading(normalize("NFKC", label)), label)) != label:
            message = f"the label {quoted(label)} differs from {quoted(other)} only in case or punctuation"
            yield firsts[label].finding("label-case", message)
        if (count := trained.get(label, 0)) < RARE_BELOW:
            message = f"the label {quoted(label)} is rare: the training data has {count}"
            yield firsts[label].finding("rare-label", message)


def _mixed_labels(mentions: list[_Mention]) -> Iterator[Finding]:
    """One finding a string, at the first place where it has its rarest label."""
    by_text = defaultdict(list)
    for mention in mentions:
        by_text[mention.entity.text].append(mention)
    for text, group in by_text.items():
        if len({mention.entity.label for mention in group}) > 1:
            counts = Counter(mention.entity.label for mention in group).most_common()
            rarest = next(mention for mention in group if mention.entity.label == counts[-1][0])
            ways = ", ".join(f"{label} {count}" for label, count in counts)
            yield rarest.finding("mixed-labels", f"{quoted(text)} is labelled in different ways: {ways}")


def _cut_words(mentions: list[_Mention]) -> Iterator[Finding]:
    for mention in mentions:
        text, (start, end, label, name, *_) = mention.document.text, mention.entity
        if mention.document.tokens is None and (cuts_word(text, start) or cuts_word(text, end)):
            context = quoted(text[max(start - 10, 0) : end + 10])
            yield mention.finding("cut-word", f"{label} {quoted(name)} cuts a word in {context}")


def _predicted(mentions: list[_Mention]) -> Iterator[Finding]:
    unsure = {id(mention.document): mention for mention in mentions if mention.entity.confidence is not None}
    for mention in unsure.values():
        yield mention.finding("predicted", "an entity has a confidence, so it may be an unchecked prediction")


def _overlaps(splits: dict[str, Corpus]) -> Iterator[Finding]:
    if len(splits) < 2:
        return
    passages = {name: [_passages(each) for each in corpus.documents] for name, corpus in splits.items()}
    known = {name: {key for each in found for key in each} for name, found in passages.items()}
    for earlier, later in combinations(sorted(splits, key=lambda name: name != "train"), 2):
        for document, own in zip(splits[later].documents, passages[later], strict=True):
            if (offset := next((at for key, at in own.items() if key in known[earlier]), None)) is not None:
                passage = document.text[offset:].partition("\n")[0]
                message = f"{quoted(passage)} is also in {earlier}"
                yield Finding("overlap", later, document.source, line_at(document, offset), message)


def _passages(document: Document) -> dict[str, int]:
    """The whole text and each long line without their white space, and where they start."""
    passages, offset = {"".join(document.text.split()): 0}, 0
    for line in document.text.split("\n"):
        key = "".join(line.split())
        if len(key) >= (_TELLING_HAN_CHARACTERS if UNSPACED.search(key) else _TELLING_CHARACTERS):
            passages.setdefault(key, offset)
        offset += len(line) + 1
    passages.pop("", None)
    return passages
