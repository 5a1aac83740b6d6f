"""The encoder's column, which encoder to use, and whether this environment can run one."""

import sys
from importlib.util import find_spec

from nerloom.base.errors import InputError
from nerloom.features.family import Family

COLUMN = "encoder"
FAMILIES = (
    Family(COLUMN, "how the encoder reads {it} in its context", stage="embed", needs="encoder", dense=True),
)
_MULTILINGUAL = ("FacebookAI/xlm-roberta-base", "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089")
_BY_LANGUAGE = {
    "en": ("FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b"),
    "zh": ("google-bert/bert-base-chinese", "8f23c25b06e129b6c986331a13d8d025a92cf0ea"),
}


def default_encoder(language: str) -> tuple[str, str]:
    """Its name on the Hugging Face Hub, and the revision that the recipes were measured with."""
    return _BY_LANGUAGE.get(language, _MULTILINGUAL)


def require_runtime(subject: str) -> None:
    """What tagging needs. It comes with nerloom wherever it has a build."""
    if not find_spec("onnxruntime"):
        remedy = (
            "It has no build for Python 3.15 yet: install nerloom on Python 3.14."
            if sys.version_info >= (3, 15)
            else "Run: pip install onnxruntime"
        )
        raise InputError(f"{subject} reads a pretrained encoder, which needs onnxruntime. {remedy}")


def require_extra(subject: str) -> None:
    """What exporting an encoder needs."""
    require_runtime(subject)
    if missing := [package for package in ("torch", "transformers", "onnxscript") if not find_spec(package)]:
        raise InputError(
            f"{subject} reads a pretrained encoder, and preparing that needs {' and '.join(missing)}. "
            'In nerloom\'s source folder, run: pip install ".[encoder]"'
        )
