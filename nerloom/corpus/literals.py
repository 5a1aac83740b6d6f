"""Lists in a table's cells, as JSON, Python or NumPy prints them. Nothing is evaluated."""

import ast
import json
import re
import warnings
from typing import Any

from nerloom.corpus.options import MAX_JSON_DEPTH

_PIECE = re.compile(
    r"""[\s,:]*+(?:
        (?P<text>'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+")
        | (?P<gap>\.\.\.)
        | (?P<integer>-?[0-9]{1,18}(?![\w.]))
        | (?P<real>-?[0-9]++\.[0-9]*+(?:e[-+]?[0-9]+)?)
        | (?P<call>(?:np\.\w++|array|list)\()
        | (?P<open>[\[({])
        | (?P<close>[\])}])
        | dtype=(?:\w+|'[^']*')
        | (?P<constant>None|True|False|nan)
    )""",
    re.VERBOSE,
)
_CONSTANTS = {"None": None, "nan": None, "True": True, "False": False}
_CLOSING = {"[": "]", "(": ")", "{": "}"}


class Shortened(Exception):
    """NumPy prints "..." for the middle of an array of over 1,000 items."""


def parse_literal(cell: str) -> Any:
    """The list or mapping that a cell spells, or else the cell itself."""
    if not cell.startswith(("[", "{")):
        return cell
    try:
        return json.loads(cell)
    except ValueError, RecursionError:
        pass
    try:
        return _parse(cell)
    except ValueError, SyntaxError, TypeError:
        return cell


def _parse(cell: str) -> Any:
    """Commas count for nothing: NumPy prints none, and Python would join its strings into one."""
    stack: list[tuple[str, list[Any]]] = [("", [])]
    position, shortened = 0, False
    while position < len(cell):
        if not (piece := _PIECE.match(cell, position)) or len(stack) > MAX_JSON_DEPTH:
            raise ValueError
        position, kind = piece.end(), piece.lastgroup
        if kind in ("open", "call"):
            stack.append((piece[kind], []))
        elif kind == "close":
            opening, items = stack.pop()
            if _CLOSING.get(opening[-1:]) != piece[kind]:
                raise ValueError
            stack[-1][1].append(_container(opening, items))
        elif kind == "gap":
            shortened = True
        elif kind:
            stack[-1][1].append(_SCALARS[kind](piece[kind]))
    [(_, [value])] = stack
    if shortened and len(value) < 6:
        raise ValueError  # Prose, such as "[...]".
    if shortened:
        raise Shortened
    return value


def _container(opening: str, items: list[Any]) -> Any:
    if opening == "{":
        return dict(zip(map(str, items[::2]), items[1::2], strict=True))
    if opening in _CLOSING:
        return items
    [argument] = items
    return argument


def _string(quoted: str) -> str:
    if "\\" not in quoted:
        return quoted[1:-1]
    with warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(quoted)


_SCALARS: dict[str, Any] = {"text": _string, "integer": int, "real": float, "constant": _CONSTANTS.get}
