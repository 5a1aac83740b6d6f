"""Rasa's training data: YAML whose intents have examples, with entities marked as [name](label)."""

import re
from collections.abc import Iterator

import yaml

from nerloom.corpus.document import Document
from nerloom.corpus.formats.inline import RASA, marked_document
from nerloom.corpus.source import Source, quoted

_NLU = re.compile(r"(?<![^\r\n])nlu:\s*+(#[^\r\n]*+\s*+)*+- ")


def fits(source: Source) -> bool:
    return _NLU.search(source.head[:50_000]) is not None


def read(source: Source) -> Iterator[Document]:
    try:
        # Nodes have their lines, and an alias is the same node again, which is read only once.
        root = yaml.compose(source.text(), yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        line = mark.line + 1 if (mark := getattr(error, "problem_mark", None)) else 1
        raise source.error(line, "not valid YAML. Check the indentation and the quotation marks.") from None
    intents = [item for item in _items(_field(root, "nlu")) if _field(item, "intent")]
    for examples in dict.fromkeys(_field(intent, "examples") for intent in intents):
        for line, example in _examples(source, examples):
            yield marked_document(source, example, line, RASA)


def _examples(source: Source, examples: yaml.Node | None) -> Iterator[tuple[int, str]]:
    """A block with an example on each line, or a list of them with a `text` each."""
    if isinstance(examples, yaml.ScalarNode):
        for number, line in enumerate(examples.value.split("\n"), _first_line(examples)):
            if line.strip().startswith("-"):
                yield number, line.strip()[1:].strip()
            elif line.strip() and not line.strip().startswith("#"):
                raise source.error(number, f'{quoted(line)} is not an example. Start it with "- ".')
    for node in dict.fromkeys(_field(item, "text") or item for item in _items(examples)):
        if not isinstance(node, yaml.ScalarNode):
            raise source.error(node.start_mark.line + 1, "the example has no `text`. Add one.")
        yield _first_line(node), node.value.strip()


def _first_line(node: yaml.ScalarNode) -> int:
    return node.start_mark.line + (2 if node.style in ("|", ">") else 1)


def _field(node: yaml.Node | None, name: str) -> yaml.Node | None:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return next((value for key, value in pairs if key.value == name), None)


def _items(node: yaml.Node | None) -> list[yaml.Node]:
    return list(dict.fromkeys(node.value)) if isinstance(node, yaml.SequenceNode) else []
