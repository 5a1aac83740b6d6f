"""The `nerloom` command."""
