"""The files of a checkpoint that more than one module reads."""

DOCUMENTS, NOTES, LISTS, SPANS = "documents.parquet", "notes.json", "lists.parquet", "spans.npy"
ABOUT, SCORES, PREDICTED = "about.json", "scores.json", "predicted.json"
