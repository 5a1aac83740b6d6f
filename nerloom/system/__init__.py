"""A system: feature templates, a vocabulary and a fitted learner, which together tag a token table."""

from nerloom.system.fitted import System
from nerloom.system.instances import InstanceMaker, Labelled
from nerloom.system.spec import SystemSpec

__all__ = ["InstanceMaker", "Labelled", "System", "SystemSpec"]
