"""Copying an encoder from the Hugging Face Hub or a folder, without the layers that will not be read."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModel, AutoTokenizer

from nerloom.base.errors import InputError
from nerloom.features.encoder.network import ABOUT, TOKENIZER, sole_use

_FILES = ["*.json", "*.txt", "*.model", "*.safetensors"]
_SAFELY = {"local_files_only": True, "trust_remote_code": False}
_DEPTHS = (1 / 2, 2 / 3, 5 / 6)
"""Where the default layers lie. The last ones are given over to the task of pretraining."""
_LONGEST = 512


def download(name: str, revision: str | None) -> Path:
    """The folder of a snapshot in the Hub's local cache, which is named after its commit."""
    try:
        with sole_use():
            found = snapshot_download(name, revision=revision, allow_patterns=_FILES, ignore_patterns="*/*")
    except (OSError, ValueError) as error:
        raise InputError(
            f'embed.encoder: "{name}" is no folder, and could not be downloaded: {_first_line(error)} '
            "Check the name, the revision and the network, or name a folder that holds the encoder."
        ) from None
    return Path(found)


def fetch_encoder(source: Path, folder: Path, layers: Sequence[int], *, name: str, revision: str) -> None:
    """Write all that `Network` needs. Weights are rounded to bfloat16, which halves a model's size."""
    with sole_use():
        try:
            config = AutoConfig.from_pretrained(source, **_SAFELY)
            layers = _chosen_layers(config, layers)
            config.num_hidden_layers = max(layers)
            model, tokenizer = _model(source, config), AutoTokenizer.from_pretrained(source, **_SAFELY)
            _save_tokenizer(tokenizer, folder)
        except (OSError, ValueError, SafetensorError) as error:
            raise InputError(
                f'embed.encoder: "{name}" cannot be used: {_first_line(error)} '
                "Name a text encoder with safetensors weights, a tokenizer and no code of its own."
            ) from None
        model.save_pretrained(folder)
    # RoBERTa and its kin spend two positions on padding.
    longest = min(_LONGEST, getattr(config, "max_position_embeddings", _LONGEST + 2) - 2)
    about = {"name": name, "revision": revision, "layers": layers, "longest": longest}
    (folder / ABOUT).write_text(json.dumps(about))


def _chosen_layers(config: Any, layers: Sequence[int]) -> list[int]:
    if config.is_encoder_decoder or not hasattr(config, "num_hidden_layers"):
        raise ValueError(f"a {config.model_type} model is more than an encoder")
    depth = config.num_hidden_layers
    if max(layers, default=0) > depth:
        raise ValueError(f"it has {depth} layers, but embed.layers asks for layer {max(layers)}")
    return sorted(set(layers) or {max(round(depth * share), 1) for share in _DEPTHS})


def _model(source: Path, config: Any) -> Any:
    model, report = AutoModel.from_pretrained(
        source, config=config, dtype=torch.bfloat16, use_safetensors=True, output_loading_info=True, **_SAFELY
    )
    for name in sorted(report["missing_keys"]):
        if not name.startswith("pooler."):
            raise ValueError(f"its weights lack {name}")
        model.get_parameter(name).data.zero_()  # Never read, but random numbers would change the digest.
    return model


def _save_tokenizer(tokenizer: Any, folder: Path) -> None:
    # Without its files, transformers makes up a tokenizer that knows nothing but the special marks.
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ValueError(f"it has no {TOKENIZER}")
    tokenizer.backend_tokenizer.no_truncation()
    tokenizer.backend_tokenizer.no_padding()
    tokenizer.backend_tokenizer.save(str(folder / TOKENIZER), pretty=False)


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") + "."
