"""The options of the memory-based learner."""

from dataclasses import dataclass
from numbers import Integral
from typing import Literal, get_args

from nerloom.base.errors import InputError, did_you_mean

Metric = Literal["overlap", "mvdm"]
Weighting = Literal["information_gain", "gain_ratio", "chi_square", "shared_variance"]
Vote = Literal["majority", "inverse_distance", "inverse_linear", "decay_1", "decay_4"]


@dataclass(frozen=True)
class Settings:
    """The defaults are what Hendrickx and van den Bosch (2003) chose for their initial systems."""

    metric: Metric = "mvdm"
    weighting: Weighting = "gain_ratio"
    k: int = 21
    """How many distinct distances vote, each with every instance that lies at it."""
    vote: Vote = "inverse_linear"
    reweigh: bool = False
    """Whether harvested rows enter the weights and the MVDM tables like gold ones. If not, they
    give only the class distribution of values that no gold row has, so that those can be matched."""

    def __post_init__(self) -> None:
        for name, choices in (("metric", Metric), ("weighting", Weighting), ("vote", Vote)):
            if (value := getattr(self, name)) not in get_args(choices):
                raise InputError(
                    f'There is no {name} "{value}". {did_you_mean(str(value), get_args(choices))}'
                )
        if not isinstance(self.k, Integral) or self.k < 1:
            raise InputError(f"k is {self.k!r}, but it counts neighbours. Use a whole number from 1 up.")
