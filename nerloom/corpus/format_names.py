"""The values of the `format` setting. They stand apart from the readers so that `--help` is quick."""

READ_FORMATS = {
    **dict.fromkeys(("conll", "columns"), "columns"),
    **dict.fromkeys(("csv", "excel"), "tables"),
    **dict.fromkeys(("jsonl", "json", "doccano", "label-studio", "prodigy", "spacy", "huggingface"), "json"),
    "doccano-graphemes": "json",
    **{name: name for name in ("conllu", "brat", "parquet", "docbin", "webanno", "hipe", "ontonotes")},
    **{name: name for name in ("pubtator", "bioc", "rasa", "inline", "tagged-words")},
    **{name: name for name in ("text", "markdown", "html")},
}
"""Each value, and the row of `formats.catalogue.FORMATS` that it selects."""
