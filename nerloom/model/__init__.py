"""A trained model: its parts, how it tags, and its folder on disk."""
