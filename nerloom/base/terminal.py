"""Showing users' text in a terminal."""

import re
import shlex
from pathlib import Path

# Controls, line separators, the marks that reorder text, and halves of surrogate pairs.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text on one line, with control characters and terminal escapes spelled out, as in `\\x1b`."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def as_typed(path: Path) -> str:
    """As one would type it in a shell here."""
    here = Path.cwd()
    return printable(shlex.quote(str(path.relative_to(here) if path.is_relative_to(here) else path)))
