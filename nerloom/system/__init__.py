"""A system: feature templates, a vocabulary and a fitted learner, which together tag a token table."""

from nerloom.system.fitted import System
from nerloom.system.instances import InstanceMaker
from nerloom.system.labelled import Labelled
from nerloom.system.spec import SystemSpec

__all__ = ["InstanceMaker", "Labelled", "System", "SystemSpec"]
