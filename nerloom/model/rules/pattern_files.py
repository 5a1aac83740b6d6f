"""Files of patterns: YAML that maps labels to expressions, and those of spaCy's EntityRuler."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from nerloom.base.errors import InputError
from nerloom.corpus.files import with_members
from nerloom.corpus.name_lists import Case, NameList
from nerloom.corpus.options import MAX_LABELS, ReadOptions
from nerloom.corpus.source import Source, quoted, whole
from nerloom.corpus.tags import plain_label
from nerloom.model.rules.patterns import BUILT_IN, Pattern, check_pattern

MAX_PATTERNS, MAX_YAML_CHARACTERS = 5_000, 1_000_000
_CASES: dict[str, Case] = {"ORTH": "match", "TEXT": "match", "LOWER": "ignore"}
_EXAMPLE = r"Write a label and its patterns, as in ORDER: ['AB-\d{6}']."
_USE_A_LIST = "Put plain names in a name list."


def read_patterns(paths: Iterable[Path]) -> tuple[list[Pattern], list[NameList]]:
    """The expressions, and spaCy's phrases as name lists."""
    patterns: list[Pattern] = []
    phrases: list[NameList] = []
    for path in with_members(paths):
        source = Source(path, ReadOptions())
        head, before = source.head.lstrip(), len(patterns) + len(phrases)
        if source.suffix == ".jsonl" or (head[:1] in ("[", "{") and '"label"' in head):
            phrases += _phrases(source)
        else:
            patterns += _expressions(source)
        if len(patterns) + len(phrases) == before:
            raise InputError(f"{source.file}: the file has no patterns. {_EXAMPLE}")
    return list(dict.fromkeys(patterns)), phrases


def _expressions(source: Source) -> Iterator[Pattern]:
    """From YAML's nodes, in which NO is no boolean and 007 no number, and each value knows its line."""
    if (root := _composed(source)) is None:
        return
    if not isinstance(root, yaml.MappingNode):
        raise source.error(root.start_mark.line + 1, f"expected a label and a colon. {_EXAMPLE}")
    count = 0
    for key, value in root.value:
        if not isinstance(key, yaml.ScalarNode) or not (label := plain_label(whole(key.value))):
            raise source.error(key.start_mark.line + 1, f"expected a label before the colon. {_EXAMPLE}")
        if isinstance(value, yaml.ScalarNode) and not value.value and not value.style:
            continue  # Its patterns are commented out.
        for node in value.value if isinstance(value, yaml.SequenceNode) else [value]:
            line = node.start_mark.line + 1
            if (count := count + 1) > MAX_PATTERNS:
                raise source.error(line, f"more than {MAX_PATTERNS:,} patterns. {_USE_A_LIST}")
            try:
                yield Pattern(label, _expression(node, value))
            except InputError as error:
                what = quoted(node.value) if isinstance(node, yaml.ScalarNode) else f"a pattern of {label}"
                raise source.error(line, f"{what}: {error}") from None


def _expression(node: yaml.Node, parent: yaml.Node) -> str:
    match node:
        case yaml.ScalarNode(value=value):
            # `|` and `>` leave a newline at the end.
            expression = value.rstrip("\n") if node.style in ("|", ">") else value
        case yaml.MappingNode(value=[(yaml.ScalarNode(value="builtin"), yaml.ScalarNode(value=name))]):
            expression = BUILT_IN + name  # written with a space after the colon
        case _:
            raise InputError("YAML does not read this as text. Put single quotes round it.")
    if expression.lower().startswith((BUILT_IN, "built-in:")):
        expression = BUILT_IN + expression.partition(":")[2].strip()
    elif expression[0:1] in ("‘", "“") and expression[-1] in ("’", "”"):
        raise InputError("these quotes are typographic. Use straight single ones.")
    elif isinstance(parent, yaml.SequenceNode) and parent.flow_style and not node.style:  # type: ignore[union-attr]
        raise InputError(
            "it is unclear whether the brackets belong to it. Put single quotes round the pattern."
        )
    check_pattern(expression)
    return expression


def _composed(source: Source) -> yaml.Node | None:
    text = ""
    for block in source.blocks():
        if len(text := text + block) > MAX_YAML_CHARACTERS:
            raise InputError(f"{source.file}: over {MAX_YAML_CHARACTERS:,} characters. {_USE_A_LIST}")
    try:
        return yaml.compose(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "it cannot be read")
        remedy = "Indent with spaces, and put single quotes round each pattern."
        raise source.error(
            mark.line + 1 if mark else 1, f"this is not valid YAML: {problem}. {remedy}"
        ) from None


def _phrases(source: Source) -> list[NameList]:
    found: dict[tuple[str, Case], list[tuple[str, str | None]]] = defaultdict(list)
    for line, record in _records(source):
        match record:
            case {"label": str(label), "pattern": str() | list() as pattern} if label.strip() and pattern:
                phrase, case = _phrase(pattern, source, line)
                id = record.get("id")
                found[plain_label(whole(label)), case].append(
                    (phrase, None if id in (None, "") else whole(str(id)))
                )
            case _:
                raise source.error(
                    line, 'expected a label and a pattern, as in {"label": "ORG", "pattern": "Velt"}.'
                )
    if len({label for label, _ in found}) > MAX_LABELS:
        raise InputError(
            f'{source.file}: more than {MAX_LABELS:,} labels. Put what tells names apart in "id".'
        )
    return [
        NameList(source.name, label, [phrase for phrase, _ in rows], [id for _, id in rows], case)
        for (label, case), rows in found.items()
    ]


def _records(source: Source) -> Iterator[tuple[int | str, Any]]:
    def parsed(text: str, line: int) -> Any:
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "it is too deep or too long")
            place = line + getattr(error, "lineno", 1) - 1
            raise source.error(place, f"this is not valid JSON: {cause}. Write a pattern per line.") from None

    if source.head.lstrip().startswith("["):
        return ((f"pattern {number}", each) for number, each in enumerate(parsed(source.text(), 1), 1))
    return ((line, parsed(text, line)) for line, text in enumerate(source.lines(), 1) if text.strip())


def _phrase(pattern: str | list[Any], source: Source, line: int | str) -> tuple[str, Case]:
    """A token pattern that only spells out words is a phrase too."""
    if isinstance(pattern, str):
        return pattern, "match"
    words, cases = [], set()
    for token in pattern:
        match list(token.items()) if isinstance(token, dict) else None:
            case [(attribute, str(word))] if attribute.upper() in _CASES:
                words.append(word)
                if word.lower() != word.upper():
                    cases.add(_CASES[attribute.upper()])
            case _:
                raise source.error(
                    line,
                    f"{quoted(json.dumps(token))} is not supported: a token may have only one word, under "
                    "ORTH, TEXT or LOWER. Write this pattern as a regular expression in a YAML file.",
                )
    if len(cases) > 1:
        raise source.error(line, "a pattern cannot mix LOWER with ORTH or TEXT. Use one of them throughout.")
    return " ".join(words), cases.pop() if cases else "match"
