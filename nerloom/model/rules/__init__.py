"""Rules beside the model: name lists and patterns, which propose spans for `settle`."""
