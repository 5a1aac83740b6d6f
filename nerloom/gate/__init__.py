"""Whether a new model may replace the live one. docs/operation.md states the rules."""
