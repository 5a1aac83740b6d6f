"""The files of a checkpoint that more than one module reads."""

DOCUMENTS, NOTES, LISTS = "documents.parquet", "notes.json", "lists.parquet"
ABOUT, SCORES, PREDICTED = "about.json", "scores.json", "predicted.json"
