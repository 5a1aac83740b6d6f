"""The verdict at the top of each stored report, and the copies of two reports that stand at fixed paths.

A run writes its report before the gate has spoken, and a promotion changes the verdict later still.
So the verdict is put in from the ledger whenever that changes.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from html import escape
from pathlib import Path
from typing import NamedTuple, Protocol

from nerloom.base.terminal import printable
from nerloom.model.folder import REPORT

LIVE_REPORT, LATEST_REPORT = "live.html", "latest.html"
_START, _END = b"<!--verdict-->", b"<!--/verdict-->"
_WITHOUT_REPORT = (
    b'<!doctype html>\n<meta charset="utf-8"><title>nerloom report</title>\n'
    b'<body style="font-family:system-ui,sans-serif">%b%b\n<p>The report of this version was not kept.\n'
) % (_START, _END)
_OF_OTHERS = 0o077


class Entry(Protocol):
    """What the ledger says of a version."""

    added: datetime
    dev_f1: float | None
    reason: str

    @property
    def standing(self) -> str: ...


class Page(NamedTuple):
    path: Path
    content: bytes
    withheld: int
    """The permission bits that the report which it was made from lacks, since both quote the corpus."""


@dataclass(frozen=True)
class Reports:
    """Those of one store."""

    folder: Path
    versions: Mapping[str, Entry]
    live: str | None
    latest: str | None

    def outdated(self, fresh: Path | None = None) -> Iterator[Page]:
        """The pages that have to be written. `fresh` is the report that the latest run has just made."""
        copies = {self.folder / LIVE_REPORT: self.live, self.folder / LATEST_REPORT: self.latest}
        for name in self.versions:
            own = self.folder / name / REPORT
            links = {copy: LIVE_REPORT for copy, shown in copies.items() if shown == name}
            report, withheld = _WITHOUT_REPORT, 0
            if (source := fresh if fresh and name == self.latest else own).is_file():
                report, withheld = source.read_bytes(), ~source.stat().st_mode & _OF_OTHERS
                links[own] = f"../{LIVE_REPORT}"
            before, after = report.partition(_START)[0], report.partition(_END)[2]
            for path, link in links.items():
                content = b"".join([before, _START, self._verdict(name, link).encode(), _END, after])
                if not path.is_file() or path.read_bytes() != content:
                    yield Page(path, content, withheld)

    def _verdict(self, name: str, link_to_live: str) -> str:
        entry = self.versions[name]
        state = "is no longer live" if entry.standing == "passed" else f"was {entry.standing}"
        reason = escape(printable(entry.reason))
        if name == self.live:
            state = "is live"
        elif entry.standing == "passed":
            reason = "Another version has taken its place."
        lines = [f"Added on {entry.added.astimezone(UTC):%Y-%m-%d at %H:%M} UTC. {reason}"]
        if self.live and name != self.live:
            # Only the latest report names the live version, so that a promotion need not rewrite them all.
            live = self.versions.get(self.live) if name == self.latest else None
            which = (
                f"The live one is {self.live}, with {100 * live.dev_f1:.1f} F1 on its dev set. "
                if live and live.dev_f1 is not None
                else ""
            )
            lines.append(
                f"<b>The scores below are not the live model's.</b> {which}"
                f'<a href="{link_to_live}">See the live report</a>.'
            )
        return (
            f'<div class="verdict {"live" if name == self.live else "not-live"}">'
            f"<h1>Version <code>{name}</code> <b>{state}</b></h1><p>{'<p>'.join(lines)}</div>"
        )
