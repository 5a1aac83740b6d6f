"""The report of a run: one HTML page that needs no other file and no network."""

from base64 import b64encode
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from nerloom.corpus.checks import DataReport
from nerloom.corpus.display import direction, new_palette
from nerloom.corpus.document import Entity
from nerloom.corpus.passages import Passage, Passages, joined_entities
from nerloom.evaluation import analysis
from nerloom.evaluation.disagreements import KINDS, Confusion, Disagreement, disagreements
from nerloom.evaluation.report_lists import as_text, listing, script_json
from nerloom.evaluation.scores import Scores

_FOLDER = Path(__file__).parent
# All are named here, since a checkpoint's key covers the files that its modules name.
_PAGE, _PARTS, _STYLE, _SCRIPT = "report.html", "report_parts.html", "report.css", "report.js"

# These bound the size of the page, whatever the corpus.
_MISTAKES = 100
_CONFUSED_LABELS = 40
_CONFUSIONS = 10
_NOTES_A_KIND = 20

_THRESHOLDS = (0, 0.5, 0.9, 0.99)
_FILTERS = {
    "percent": lambda share: f"{100 * share:.1f}",
    "points": lambda gain: f"{100 * gain:+.2f}".replace("-", "−"),
    "thousands": "{:,}".format,
    "direction": direction,
    "data": script_json,
}


@dataclass(frozen=True)
class Split:
    """A scored split, and each system's entities in it."""

    passages: Passages
    predicted: Mapping[str, list[Entity]]


class Harvest(NamedTuple):
    student: str
    kept: int
    tokens: int
    samples: list[tuple[Passage, str]]
    """Harvested names, with the teacher's label."""


@dataclass(frozen=True, kw_only=True)
class Findings:
    """All that a run has to show."""

    summary: dict[str, Any]
    language: str
    baselines: Mapping[str, str]
    """The system that each later one is compared with."""
    splits: Mapping[str, Split]
    training: Passages
    mistakes: Sequence[tuple[Disagreement, float]] | None
    """None where the recipe makes no out-of-fold predictions."""
    checks: DataReport
    coverage: Sequence[dict[str, Any]]
    missing_names: Sequence[dict[str, Any]]
    tuning: Mapping[str, Sequence[dict[str, Any]]]
    """Each tuned system's trials."""
    harvests: Sequence[Harvest]
    seconds: Mapping[str, float]


def render_report(findings: Findings) -> str:
    environment = Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: as_text(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,
    )
    environment.filters |= _FILTERS
    style, script = ((_FOLDER / name).read_text(encoding="utf-8") for name in (_STYLE, _SCRIPT))
    names = {entity.text for document in findings.training.documents for entity in document.entities}
    systems = _systems(findings)
    gains = [bound for row in systems for gain in row["gains"].values() for bound in gain]
    details, palette = (
        _dev_details(findings.splits["dev"], findings.summary["selected"], names),
        new_palette(),
    )
    suspects = (findings.mistakes or ())[:_MISTAKES]
    suspected = {entity.label for each, _ in suspects for entity in each.gold + each.predicted}
    hues = {as_text(label): palette[label].hue for label in (*details["labels"], *sorted(suspected))}
    return environment.get_template(_PAGE).render(
        vars(findings),
        parts=_PARTS,
        style=Markup(style),
        script=Markup(script),
        script_digest=b64encode(sha256(script.encode()).digest()).decode(),
        palette=palette,
        kinds=KINDS,
        shared={"kinds": KINDS, "hues": hues, "language": findings.language},
        systems=systems,
        reach=max(map(abs, gains), default=0) or 1,
        suspects=listing(suspects, findings.training),
        notes=_notes(findings.checks),
        **details,
    )


def _systems(findings: Findings) -> list[dict[str, Any]]:
    """The summary's rows, each with its baseline and its gain over that on every split."""
    rows = {
        row["name"]: row | {"baseline": findings.baselines.get(row["name"]), "gains": {}}
        for row in findings.summary["systems"]
    }
    for name, split in findings.splits.items():
        gold, units = joined_entities(split.passages.documents), analysis.unit_starts(split.passages.tokens)
        for system, baseline in findings.baselines.items() if gold else ():
            pair = split.predicted[system], split.predicted[baseline]
            rows[system]["gains"][name] = analysis.paired_bootstrap(gold, *pair, units)
    return list(rows.values())


def _dev_details(dev: Split, system: str, trained_names: Set[str]) -> dict[str, Any]:
    gold, predicted = joined_entities(dev.passages.documents), dev.predicted[system]
    errors, by_threshold = disagreements(gold, predicted), analysis.Thresholds.of(gold, predicted)
    labels, kinds = (
        Counter(entity.label for entity in (*gold, *predicted)),
        Counter(each.kind for each in errors),
    )
    confusion, best = Confusion.of(gold, predicted), by_threshold.best()
    confusions = [(*pair, count) for pair, count in confusion.same_span.most_common() if pair[0] != pair[1]]
    judged = [(each, min((it.confidence or 0.0 for it in each.predicted), default=None)) for each in errors]
    return {
        "familiarity": analysis.scores_by_familiarity(gold, predicted, trained_names),
        "confusion": confusion,
        "confusions": confusions[:_CONFUSIONS],
        "labels": sorted(labels),
        "confused_labels": sorted(label for label, _ in labels.most_common(_CONFUSED_LABELS)),
        "by_threshold": by_threshold._asdict(),
        "best_threshold": best,
        "thresholds": {least: by_threshold.at(least) for least in sorted({*_THRESHOLDS, best})},
        "curve": _curve([by_threshold.at(step / 100) for step in range(100)]),
        "error_counts": {kind: kinds[kind] for kind in KINDS},
        "errors": listing(judged, dev.passages),
    }


def _curve(points: list[Scores]) -> dict[str, Any]:
    """The points that have a precision, and the round numbers at which the axes start."""
    points = [point for point in points if point.predicted]
    lowest = {
        name: min((getattr(each, name) for each in points), default=0) for name in ("recall", "precision")
    }
    return {"points": points} | {name: min(int(low * 10), 9) / 10 for name, low in lowest.items()}


def _notes(checks: DataReport) -> list[tuple[str, int, list[str]]]:
    """For each kind of thing that the checks found: its name, how many there are, and the first few."""
    groups: dict[str, list[Any]] = {}
    for finding in checks.findings:
        groups.setdefault(finding.kind.replace("-", " "), []).append(finding)
    for split in checks.splits.values():
        for name, notes in (("entities and records dropped", split.dropped), ("repairs", split.repairs)):
            groups.setdefault(name, []).extend(notes)
    return [(name, len(some), list(map(str, some[:_NOTES_A_KIND]))) for name, some in groups.items() if some]
