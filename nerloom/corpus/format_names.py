"""The values of the `format` setting. They stand apart from the readers so that `--help` is quick."""

READ_FORMATS = {
    **dict.fromkeys(("conll", "columns"), "columns"),
    "conllu": "conllu",
    **dict.fromkeys(("csv", "excel"), "tables"),
    "brat": "brat",
    **dict.fromkeys(("jsonl", "json", "doccano", "label-studio", "prodigy", "spacy", "huggingface"), "json"),
    "doccano-graphemes": "json",
    "parquet": "parquet",
    "text": "text",
}
"""Each value, and the row of `formats.catalogue.FORMATS` that it selects."""
