"""The bundled samples, and new projects made from them or from an open corpus."""

import shutil
from pathlib import Path

from nerloom.base.errors import InputError, did_you_mean
from nerloom.recipes import recipe_path

FOLDER = Path(__file__).parent
LANGUAGES = ("en", "de", "zh")
CONFIG, DATA = "pipeline_config.yaml", "data"

_SAMPLE_FILES = {
    "train": "train.jsonl",
    "dev": "dev.jsonl",
    "test": "test.jsonl",
    "unannotated": "raw.txt",
    "gazetteers": "lists/",
}
_PURPOSE = {
    "train": "annotated text to learn from",
    "dev": "optional: chooses the system; by default a tenth of train",
    "test": "optional: only ever scored",
    "unannotated": "optional: raw text, a document a line",
    "gazetteers": "optional: a name a line, in files named after their label",
}


def create_project(folder: Path, *, language: str | None, recipe: str, corpus: str | None = None) -> Path:
    """Write a config and its data into `folder`, overwriting nothing, and return the config's path."""
    recipe_path(recipe)
    for path in (folder / CONFIG, folder / DATA):
        if path.exists():
            raise InputError(f"{path} exists already. Choose another folder, or move it away.")
    if not corpus and language and language not in LANGUAGES:
        raise InputError(
            f'There is no sample in "{language}". {did_you_mean(language, LANGUAGES)} '
            "To train on your own data in any language, change `language` and `data` in the config."
        )
    try:
        language, files = (
            _download(corpus, folder, language) if corpus else _copy_sample(language or "en", folder)
        )
        (folder / CONFIG).write_text(_config(language, recipe, files), encoding="utf-8")
    except OSError as error:
        raise InputError(f"{folder}: cannot write there ({error.strerror}). Choose another folder.") from None
    return folder / CONFIG


def _copy_sample(language: str, folder: Path) -> tuple[str, dict[str, str]]:
    shutil.copytree(FOLDER / language, folder / DATA, copy_function=shutil.copyfile)
    shutil.copyfile(FOLDER / "README.md", folder / DATA / "README.md")
    return language, _SAMPLE_FILES


def _download(corpus: str, folder: Path, language: str | None) -> tuple[str, dict[str, str]]:
    from nerloom.corpus.downloads import OPEN_CORPORA, download_corpus

    files = download_corpus(corpus, folder / DATA)
    return language or OPEN_CORPORA[corpus].language, {split: path.name for split, path in files.items()}


def _config(language: str, recipe: str, files: dict[str, str]) -> str:
    settings = [
        (f"language: {language}", "any ISO 639 code"),
        (f"recipe: {recipe}", "which systems to train"),
        ("data:", "each a file, folder, glob or list, relative to this file"),
        *((f"  {key}: {DATA}/{name}", _PURPOSE[key]) for key, name in files.items()),
        ("storage: .nerloom", "checkpoints and published models"),
    ]
    width = max(len(setting) for setting, _ in settings)
    return "".join(f"{setting:{width}}  # {comment}\n" for setting, comment in settings)
