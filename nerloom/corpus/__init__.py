"""Documents and spans, tag schemes, file formats and data checks."""
