"""The README.md of a model folder."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from nerloom.learners import learner_class
from nerloom.model.folder import TRAINING_TEXT
from nerloom.system import SystemSpec
from nerloom.text.language import base_language

_HOLDS_TEXT = (
    f"**It also holds the training text itself**, in `{TRAINING_TEXT}`, for `nerloom explain` to quote."
)


def model_card(
    spec: SystemSpec, language: str, parts: Sequence[str], sentences: int, dev: dict[str, Any]
) -> str:
    """Labels are the user's text, so they stand in an indented block, where Markdown leaves them alone."""
    width = max(map(len, [*dev["labels"], "Overall"]))
    rows = [
        f"    {label:{width}}" + "".join(f"{100 * own[name]:11.2f}" for name in ("precision", "recall", "f1"))
        for label, own in [*dev["labels"].items(), ("Overall", dev)]
    ]
    heading = f"    {'Label':{width}}  Precision     Recall         F1"
    scores = ["## Scores on the dev set, which also chose the system", "", heading, *rows]
    return "\n".join(
        [
            "# A nerloom model",
            "",
            f"The system `{spec.name}` ({spec.learner} learner) for the language "
            f"`{base_language(language)}`, trained by "
            f"nerloom {version('nerloom')} on {sentences:,} distinct annotated sentences. Labels:",
            "",
            f"    {', '.join(spec.labels)}",
            "",
            f"Its parts: {', '.join(f'`{part}`' for part in parts)}.",
            "They hold hashes of the training text's words, from which a determined reader could recover "
            "some: share the model as you would the text.",
            *([_HOLDS_TEXT] if learner_class(spec.learner).quotes_training_text else []),
            "",
            *(scores if dev["gold"] else ["It was scored on no annotated text, so its accuracy is unknown."]),
            "",
            "## Use",
            "",
            "    nerloom tag THIS_FOLDER text.txt",
            "",
            "Expect lower scores on text unlike the training data.",
            "",
        ]
    )
