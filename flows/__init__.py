"""Prefect flows: the training chain, bulk tagging and scheduling."""
