"""Named-entity recognisers that train and tag on a CPU."""

from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING

from nerloom.base.errors import InputError

if TYPE_CHECKING:
    from nerloom.tagger import Tagger

__all__ = ["InputError", "load"]


type Paths = str | PathLike[str] | Iterable[str | PathLike[str]] | None


def load(
    path: str | PathLike[str], *, gazetteers: Paths = None, patterns: Paths = None, encoding: str = "utf-8"
) -> Tagger:
    """The model in a model folder, or the live model of a storage folder.

    `gazetteers` and `patterns` are files, folders or globs of name lists and patterns to lay over it as
    rules. `encoding` is that of the lists.
    """
    # Imported here so that the command line can start without NumPy and Numba.
    from nerloom.tagger import Tagger

    return Tagger.load(path).with_rule_files(gazetteers, patterns, encoding)
