"""Named-entity recognisers that train and tag on a CPU."""

from os import PathLike
from typing import TYPE_CHECKING

from nerloom.base.errors import InputError

if TYPE_CHECKING:
    from nerloom.tagger import Tagger

__all__ = ["InputError", "load"]


def load(path: str | PathLike[str]) -> Tagger:
    """The model in a model folder, or the live model of a storage folder."""
    # Imported here so that the command line can start without NumPy and Numba.
    from nerloom.tagger import Tagger

    return Tagger.load(path)
