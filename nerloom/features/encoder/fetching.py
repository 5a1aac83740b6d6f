"""Reading an encoder with transformers, and exporting the layers that will be read."""

import json
import logging
import shutil
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import RLock
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging as transformers_logging

from nerloom.base.errors import InputError
from nerloom.features.encoder.exporting import export
from nerloom.features.encoder.hub import first_line
from nerloom.features.encoder.network import ABOUT, TOKENIZER

_SAFELY = {"local_files_only": True, "trust_remote_code": False}
_DEPTHS = (1 / 2, 2 / 3, 5 / 6)
"""Where the default layers lie. The last ones are given over to the task of pretraining."""
_LONGEST = 512
_turn = RLock()


class LayerMean(torch.nn.Module):
    """(pieces, dimensions) from (1, pieces) ids: the mean of some layers' hidden states."""

    def __init__(self, model: torch.nn.Module, layers: Sequence[int]) -> None:
        super().__init__()
        self.model, self.layers = model, layers

    def forward(self, ids: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
        hidden = self.model(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states
        return torch.stack([hidden[layer][0] for layer in self.layers]).mean(0)


def fetch_encoder(
    source: Path, folder: Path, layers: Sequence[int], *, name: str, revision: str
) -> list[str]:
    """Write all that `Network` needs, and return lines to log."""
    with _quietly():
        try:
            config = AutoConfig.from_pretrained(source, **_SAFELY)
            layers = _chosen_layers(config, layers)
            model = _model(source, _cut(config, max(layers)))
            _save_tokenizer(AutoTokenizer.from_pretrained(source, **_SAFELY), folder)
        except (OSError, ValueError, SafetensorError) as error:
            raise InputError(
                f'embed.encoder: "{name}" cannot be used: {first_line(error)} '
                "Name a text encoder with safetensors weights, a tokenizer and no code of its own."
            ) from None
        # RoBERTa and its kin spend two positions on padding.
        longest = min(_LONGEST, getattr(config, "max_position_embeddings", _LONGEST + 2) - 2)
        try:
            is_int8 = export(LayerMean(model, layers), folder, longest)
        except OSError:
            raise
        except Exception as error:  # The errors of torch and ONNX Runtime share no other base.
            raise InputError(
                f'embed.encoder: "{name}" cannot be exported to ONNX: {first_line(error)} '
                "Name an encoder of another architecture."
            ) from None
    about = {"name": name, "revision": revision, "layers": layers, "longest": longest}
    (folder / ABOUT).write_text(json.dumps(about))
    return (
        []
        if is_int8
        else ["int8 would spoil this encoder's states, so it runs in float32, at half the speed."]
    )


def convert_format_1(source: Path, folder: Path) -> None:
    """Its systems learnt from states that were not rounded, so the graph is not either."""
    about = json.loads((source / ABOUT).read_bytes())
    for name in (ABOUT, TOKENIZER):
        shutil.copyfile(source / name, folder / name)
    with _quietly():
        model = _model(source, AutoConfig.from_pretrained(source, **_SAFELY))
        export(LayerMean(model, about["layers"]), folder, about["longest"], exact=True)


@contextmanager
def _quietly() -> Iterator[None]:
    """One export at a time, since tracing changes torch's global state, and with nothing printed."""
    with _turn, warnings.catch_warnings(action="ignore"):
        disabled, has_bars = logging.root.manager.disable, transformers_logging.is_progress_bar_enabled()
        logging.disable(logging.ERROR)
        transformers_logging.disable_progress_bar()
        try:
            yield
        finally:
            logging.disable(disabled)
            if has_bars:
                transformers_logging.enable_progress_bar()


def _chosen_layers(config: Any, layers: Sequence[int]) -> list[int]:
    if config.is_encoder_decoder or not hasattr(config, "num_hidden_layers"):
        raise ValueError(f"a {config.model_type} model is more than an encoder")
    depth = config.num_hidden_layers
    if max(layers, default=0) > depth:
        raise ValueError(f"it has {depth} layers, but embed.layers asks for layer {max(layers)}")
    return sorted(set(layers) or {max(round(depth * share), 1) for share in _DEPTHS})


def _cut(config: Any, depth: int) -> Any:
    """Without the later layers, also in each setting that is a list with an item for each layer."""
    for name, value in list(vars(config).items()):
        if (
            isinstance(value, list | tuple)
            and len(value) == config.num_hidden_layers
            and name != "architectures"
        ):
            setattr(config, name, value[:depth])
    config.num_hidden_layers, config.use_cache = depth, False
    return config


def _model(source: Path, config: Any) -> Any:
    model, report = AutoModel.from_pretrained(
        source,
        config=config,
        dtype=torch.float32,
        attn_implementation="eager",
        use_safetensors=True,
        output_loading_info=True,
        **_SAFELY,
    )
    if missing := sorted(name for name in report["missing_keys"] if not name.startswith("pooler.")):
        raise ValueError(f"its weights lack {missing[0]}")
    return model


def _save_tokenizer(tokenizer: Any, folder: Path) -> None:
    # Without its files, transformers makes up a tokenizer that knows nothing but the special marks.
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ValueError(f"it has no {TOKENIZER}")
    tokenizer.backend_tokenizer.save(str(folder / TOKENIZER), pretty=False)
