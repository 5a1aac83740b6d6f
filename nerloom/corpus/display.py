"""Documents with their entities in colour, for a terminal, a page or a notebook."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from html import escape
from itertools import cycle
from typing import Any, NamedTuple, Protocol

from nerloom.base.terminal import printable
from nerloom.corpus.overlaps import flatten

_PAGE_START = (
    '<!doctype html>\n<meta charset="utf-8">\n'
    '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
    '<meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<title>Entities</title>\n"
    "<style>html{color-scheme:light dark}body{font-family:system-ui,sans-serif;max-width:48em;margin:auto;"
    "padding:0 1em}p+p{border-top:1px solid #8884;padding-top:1em}</style>\n"
)


class Marked(Protocol):
    """What is shown of a document."""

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


def terminal_lines(documents: Iterable[Marked], *, colour: bool = True) -> Iterator[str]:
    """Entities stand as `[Ada Okafor PER]`, so that they show without colour too."""
    palette = new_palette()

    def marked(text: str, label: str) -> str:
        if not colour:
            return f"[{text} {printable(label)}]"
        return f"\x1b[{palette[label].ansi}m[\x1b[1m{text}\x1b[22m {printable(label)}]\x1b[0m"

    for document in documents:
        yield "".join(marked(text, entity.label) if entity else text for text, entity in _pieces(document))
        yield "\n"


def html_page(documents: Iterable[Marked]) -> Iterator[str]:
    palette = new_palette()
    yield _PAGE_START
    for document in documents:
        yield html_paragraph(document, palette)


def html_paragraph(document: Marked, palette: Palette = _NOTEBOOK_PALETTE) -> str:
    """Styles are inline, since notebooks drop style sheets. The classes keep MathJax off dollar signs."""
    pieces = (
        _mark(text, entity, palette[entity.label]) if entity else escape(text)
        for text, entity in _pieces(document)
    )
    return (
        '<p dir="auto" class="tex2jax_ignore mathjax_ignore" '
        f'style="line-height:2;white-space:pre-wrap;overflow-wrap:anywhere">{"".join(pieces)}</p>\n'
    )


def _mark(text: str, entity: Any, colour: Colour) -> str:
    title = "" if entity.confidence is None else f' title="confidence {entity.confidence:.2f}"'
    style = f"background:hsl({colour.hue} 75% 50%/.25);color:inherit;padding:.15em .3em;border-radius:.3em"
    label = f'<b style="font-size:.7em;margin-left:.5em">{escape(printable(entity.label))}</b>'
    return f'<mark{title} style="{style}">{escape(text)}{label}</mark>'


def _pieces(document: Marked) -> Iterator[tuple[str, Any]]:
    """The text cut at each edge of an entity, with its controls spelled out."""
    position = 0
    shown, hidden = flatten(document.entities)
    for entity in shown:
        yield _visible(document.text[position : entity.start]), None
        yield _visible(entity.text), entity
        position = entity.end
    yield _visible(document.text[position:]), None
    if hidden:
        names = ", ".join(f"{entity.text} {entity.label}" for entity in sorted(hidden))
        yield _visible(f"\n(Overlapping, and not marked above: {names})"), None


def _visible(text: str) -> str:
    return re.sub(r"[^\n\t]+", lambda run: printable(run[0]), text.replace("\r\n", "\n"))
