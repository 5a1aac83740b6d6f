"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, setting or model that cannot be used. The message gives the place, cause and remedy."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the closest of `choices`, or all of them when none is close."""
    choices = list(choices)
    if close := get_close_matches(word, choices, n=1):
        return f'Did you mean "{close[0]}"?'
    return f"Choose from: {', '.join(choices)}."
