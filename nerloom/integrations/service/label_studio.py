"""What a Label Studio project's labelling form asks for, and predictions that fit it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple
from xml.etree import ElementTree

from nerloom.base.errors import InputError
from nerloom.corpus.document import Entity

MOST_CONTROLS = 30
USUAL_FORM = '<View><Labels name="label" toName="text"/><Text name="text" value="$text"/></View>'


class Control(NamedTuple):
    """A `Labels` tag, with the `Text` tag that it marks."""

    name: str
    to_name: str
    key: str
    """Of the text in a task's data."""
    choices: dict[str, str]
    """What the form calls each label that it takes. If the form lists none, it takes all as they are."""

    def choice(self, label: str) -> str | None:
        return self.choices.get(label, self.choices.get(label.casefold())) if self.choices else label

    def text_in(self, data: dict[str, Any]) -> str:
        value: Any = data
        for step in [self.key] if self.key in data else self.key.split("."):
            value = value.get(step) if isinstance(value, dict) else None
        return value if isinstance(value, str) else ""


def controls_of(form: str) -> list[Control]:
    """A text that the task only gives the address of is passed over, since nothing is ever fetched."""
    try:
        if "<!DOCTYPE" in form:
            raise ValueError("it has a DOCTYPE")
        tags = list(ElementTree.fromstring(form.strip()).iter())
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"The labelling form is not XML that Label Studio writes: {error}.") from None
    keys = {
        text["name"]: text["value"].strip().removeprefix("$")
        for text in _attributes(tags, "text")
        if {"name", "value"} <= text.keys() and text.get("valuetype") != "url"
    }
    found = (
        Control(own["name"], to_name, keys[to_name], _choices(_attributes(tag.iter(), "label")))
        for tag in tags
        for own in _attributes([tag], "labels")
        for to_name in own.get("toname", "").split(",")
        if "name" in own and to_name in keys
    )
    if len(controls := list(islice(found, MOST_CONTROLS + 1))) > MOST_CONTROLS:
        raise InputError(f"The labelling form has more than {MOST_CONTROLS} <Labels> tags. Merge some.")
    return controls


def misfit(controls: Sequence[Control], labels: Sequence[str]) -> str | None:
    """Why annotators will not see all that the model finds."""
    if not controls:
        return "The labelling form has no <Labels> for a <Text> that the tasks hold, so nothing is suggested."
    if lacking := [label for label in labels if not any(each.choice(label) for each in controls)]:
        return (
            f"The labelling form lacks {', '.join(lacking)}, which will not be suggested. "
            f'To give one another name there, write <Label value="Name" predicted_values="{lacking[0]}"/>.'
        )
    return None


def prediction(version: str, controls: Sequence[Control], found: dict[str, list[Entity]]) -> dict[str, Any]:
    """From the entities of one task, by key. Its score is its least sure entity's."""
    pairs = [(each, entity) for each in controls for entity in found[each.key] if each.choice(entity.label)]
    results = [
        {
            "id": f"e{number}",
            "from_name": control.name,
            "to_name": control.to_name,
            "type": "labels",
            "score": entity.confidence,
            "value": {
                "start": entity.start,
                "end": entity.end,
                "text": entity.text,
                "labels": [control.choice(entity.label)],
            },
        }
        for number, (control, entity) in enumerate(pairs)
    ]
    score = min((entity.confidence or 0.0 for _, entity in pairs), default=1.0)
    return {"model_version": version, "score": score, "result": results}


def _attributes(tags: Iterable[ElementTree.Element], kind: str) -> Iterator[dict[str, str]]:
    """Of each tag of one kind. Label Studio ignores the case of tags' and attributes' names."""
    return ({name.lower(): value for name, value in tag.items()} for tag in tags if tag.tag.lower() == kind)


def _choices(labels: Iterable[dict[str, str]]) -> dict[str, str]:
    exact: dict[str, str] = {}
    for label in labels:
        if stored := label.get("alias") or label.get("value"):
            names = [stored, label.get("value", ""), *label.get("predicted_values", "").split(",")]
            exact |= {name.strip(): stored for name in names}
    return {name.casefold(): stored for name, stored in exact.items()} | exact
