"""Documents with their entities in colour, for a terminal, a page or a notebook."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from html import escape
from itertools import cycle, groupby
from typing import Any, NamedTuple, Protocol
from unicodedata import bidirectional

from nerloom.base.terminal import printable

_PAGE_START = (
    '<!doctype html>\n<meta charset="utf-8">\n'
    '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
    '<meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<title>Entities</title>\n"
    "<style>html{color-scheme:light dark}body{font-family:system-ui,sans-serif;max-width:48em;margin:auto;"
    "padding:0 1em}h2{margin:0;padding-top:1em;font:.75em ui-monospace,monospace;opacity:.7;"
    "overflow-wrap:anywhere}p{margin:.2em 0 1em}p+h2{border-top:1px solid #8884}</style>\n"
)
_DEEPEST = 8
"""Marks inside marks. Entities that lie deeper are listed under the text."""
_RIGHT_TO_LEFT = re.compile(
    "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
)
_FIRST_LETTERS = re.compile(r"([^\W\d_])\S*")


class Marked(Protocol):
    """What is shown of a document."""

    id: str
    text: str
    entities: list[Any]


class Colour(NamedTuple):
    hue: int
    ansi: int


_COLOURS = [Colour(*each) for each in ((150, 32), (215, 34), (40, 33), (300, 35), (185, 36), (0, 31))]
Palette = defaultdict[str, Colour]


def new_palette() -> Palette:
    """Gives each label a colour when it is first asked for."""
    return defaultdict(cycle(_COLOURS).__next__)


_NOTEBOOK_PALETTE = new_palette()  # shared, so that a label keeps its colour from cell to cell


def direction(text: str) -> str:
    """Right to left if a third of the words are written that way, since names are often in Latin letters."""
    if not _RIGHT_TO_LEFT.search(text):
        return "ltr"
    letters = _FIRST_LETTERS.findall(text)
    return (
        "rtl"
        if 3 * sum(bidirectional(letter) in ("R", "AL") for letter in letters) >= len(letters)
        else "ltr"
    )


def terminal_lines(documents: Iterable[Marked], *, colour: bool = True) -> Iterator[str]:
    """Entities stand as `[Ada Okafor PER]`, so that they show without colour too."""
    palette = new_palette()

    def mark(inside: str, label: str, entity: Any) -> str:
        if not colour:
            return f"[{inside} {label}]"
        tint = f"\x1b[{palette[entity.label].ansi}m"
        inside = inside.replace("\x1b[0m", f"\x1b[0m{tint}\x1b[1m")
        return f"{tint}[\x1b[1m{inside}\x1b[22m {label}]\x1b[0m"

    for document in documents:
        yield _marked(document, str, mark) + "\n"


def html_page(documents: Iterable[Marked]) -> Iterator[str]:
    palette = new_palette()
    yield _PAGE_START
    for document in documents:
        yield f"<h2>{escape(printable(document.id))}</h2>\n{html_paragraph(document, palette)}"


def html_paragraph(document: Marked, palette: Palette = _NOTEBOOK_PALETTE) -> str:
    """Styles are inline, since notebooks drop style sheets. The classes keep MathJax off dollar signs."""

    def mark(inside: str, label: str, entity: Any) -> str:
        facts = [] if entity.confidence is None else [f"confidence {entity.confidence:.2f}"]
        facts += [] if entity.id is None else [f"id {escape(printable(entity.id))}"]
        title = f' title="{", ".join(facts)}"' if facts else ""
        return (
            f'<mark{title} style="background:hsl({palette[entity.label].hue} 75% 50%/.25);color:inherit;'
            f'padding:{".35em" if "<mark" in inside else ".15em"} .3em;border-radius:.3em">{inside}'
            f'<b style="font-size:.7em;margin:0 .4em;unicode-bidi:isolate">{label}</b></mark>'
        )

    return (
        f'<p dir="{direction(document.text)}" class="tex2jax_ignore mathjax_ignore" '
        f'style="line-height:2.1;white-space:pre-wrap;overflow-wrap:anywhere">'
        f"{_marked(document, escape, mark)}</p>\n"
    )


def _marked(document: Marked, quote: Callable[[str], str], mark: Callable[[str, str, Any], str]) -> str:
    """The text with `mark` around each entity, and its controls spelled out.

    An entity that reaches past the end of another is cut there, and each piece's label gets an ellipsis.
    """
    text, position, hidden = document.text, 0, []
    entities = sorted(document.entities, key=lambda entity: (entity.start, -entity.end))
    starting = {start: list(some) for start, some in groupby(entities, lambda entity: entity.start)}
    pieces: list[list[str]] = [[]]  # of the whole text, and then of each open mark
    opened: list[tuple[Any, int]] = []  # each open mark's entity and start
    for edge in sorted({0, len(text), *starting, *(entity.end for entity in entities)}):
        pieces[-1].append(quote(visible(text[position:edge])))
        position, cut = edge, []
        while any(entity.end <= edge for entity, _ in opened):
            (entity, start), inside = opened.pop(), "".join(pieces.pop())
            label = "…" * (start > entity.start) + printable(entity.label) + "…" * (edge < entity.end)
            pieces[-1].append(mark(inside, quote(label), entity))
            cut += [entity] * (edge < entity.end)
        for entity in sorted([*cut, *starting.get(edge, ())], key=lambda entity: -entity.end):
            if len(opened) < _DEEPEST or entity in cut:
                opened.append((entity, edge))
                pieces.append([])
            else:
                hidden.append(f"{entity.text} {entity.label}")
    note = f"\n(Nested too deeply to mark above: {', '.join(hidden)})" if hidden else ""
    return "".join(pieces[0]) + quote(visible(note))


def visible(text: str) -> str:
    """With its control characters spelled out, but for line feeds and tabs."""
    return re.sub(r"[^\n\t]+", lambda run: printable(run[0]), text.replace("\r\n", "\n"))
