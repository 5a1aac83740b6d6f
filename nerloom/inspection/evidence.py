"""What an explanation holds, and how it reads."""

from dataclasses import dataclass
from typing import Any

from nerloom.base.terminal import printable
from nerloom.corpus.document import Entity
from nerloom.corpus.source import quoted
from nerloom.learners.evidence import Evidence


@dataclass(frozen=True)
class Explanation:
    """The evidence, heaviest first, adds up to the score. Where a rule decided, there is none."""

    entity: Entity
    found: bool
    reason: str
    """What the score compares, or the rule."""
    score: float = 0.0
    evidence: tuple[Evidence, ...] = ()
    system: str = ""
    """The one that the sentence was routed to, unless a rule decided."""

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "entity": self.entity._asdict(),
            "evidence": [it._asdict() for it in self.evidence],
        }

    def lines(self, top: int = 8) -> list[str]:
        """The `top` heaviest pieces of evidence, and the sum of the rest."""
        start, end, label, text, confidence, id = self.entity
        verdict = f"confidence {confidence:.2f}" if self.found else "not found"
        taken_as = (f" as {label}" if label else "") + (f" with the id {quoted(id)}" if id else "")
        lines = [
            f"{quoted(text)} at {start}-{end}{taken_as}: {verdict}"
            + (f", by {self.system}" if self.system else ""),
            f"  {self.reason}",
        ]
        for each in self.evidence[:top]:
            place = f"  ({each.file}:{each.line})" if each.file else ""
            lines.append(f"  {each.weight:+7.2f}  {each.text}{place}")
        if rest := self.evidence[top:]:
            lines.append(f"  {sum(each.weight for each in rest):+7.2f}  {len(rest):,} more")
        if self.evidence:
            lines.append(f"  {self.score:+7.2f}  in all")
        return list(map(printable, lines))
