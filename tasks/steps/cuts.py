"""Learning where the model is to cut tokens."""

import json
from pathlib import Path

from nerloom.corpus.parquet import load_documents
from nerloom.text.cut_learning import learn_cuts
from nerloom.text.cuts import PLACES, cuts_of
from storage.checkpoints import Checkpoint

LANGUAGE = "language.json"


def choose_cuts(folder: Path, documents: Checkpoint, language: str) -> list[str]:
    language = learn_cuts(load_documents(documents.path), language)
    (folder / LANGUAGE).write_text(json.dumps(language))
    places = [place for cut, place in PLACES.items() if cut & cuts_of(language)]
    return [f"As the training data calls for it, tokens are cut at: {', '.join(places)}."] if places else []
