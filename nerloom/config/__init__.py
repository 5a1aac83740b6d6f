"""pipeline_config.yaml: read, laid over its recipe, and validated."""

from nerloom.config.loading import load_config, parse_override
from nerloom.config.schema import Config

__all__ = ["Config", "load_config", "parse_override"]
