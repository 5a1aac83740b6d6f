"""Models at work in other software: spaCy and an HTTP service."""
