"""Scores, errors and the report."""
