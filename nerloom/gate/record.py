"""The data that a version learnt from and was judged on. It is kept in the store, and not in the model."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from polars.exceptions import PolarsError

from nerloom.base.errors import InputError
from nerloom.corpus.document import Document
from nerloom.corpus.parquet import load_documents
from nerloom.model.folder import RECORD_FILES, check_format

RECORD_FORMAT = 1
_TRAIN, _DEV, _ABOUT = RECORD_FILES


@dataclass(frozen=True)
class Record:
    train: list[Document]
    dev: list[Document]
    files: dict[str, int]
    """The number of documents in each training file."""
    held_out: bool
    """Whether `dev` was taken from those files."""
    resources: dict[str, int]
    """How much else there was to learn from, such as "listed names"."""

    @property
    def annotated(self) -> list[Document]:
        """All that the training files hold."""
        return self.train + self.dev * self.held_out

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            about = json.loads((folder / _ABOUT).read_bytes())
            check_format(folder, "record", about.pop("format"), RECORD_FORMAT)
            return cls(load_documents(folder / _TRAIN), load_documents(folder / _DEV), **about)
        except InputError:
            raise
        except ValueError, KeyError, TypeError, PolarsError:
            raise InputError(f"{folder} is damaged. Restore it, or delete it to do without.") from None


def write_record(folder: Path, train: Path, dev: Path, about: dict[str, Any]) -> None:
    shutil.copyfile(train, folder / _TRAIN)
    shutil.copyfile(dev, folder / _DEV)
    (folder / _ABOUT).write_text(json.dumps({"format": RECORD_FORMAT, **about}))
