"""Prefect flows: the training chain, bulk tagging and scheduling."""

import tasks  # noqa: F401  It switches Prefect's telemetry off.
from flows.launching import train

__all__ = ["train"]
