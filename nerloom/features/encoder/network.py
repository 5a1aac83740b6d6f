"""Running an encoder. Stored states are keyed on this module and its imports, so it has few."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import RLock
from typing import Any, cast

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from transformers import AutoModel
from transformers.utils import logging

from nerloom.base.threads import thread_count
from nerloom.features.encoder.windows import Pieces, Window

ABOUT, TOKENIZER = "encoder.json", "tokenizer.json"
_BATCH_PIECES = {"cpu": 768, "gpu": 16_384}
_LARGEST = float(np.finfo(np.float16).max)
_turn = RLock()


@contextmanager
def sole_use() -> Iterator[None]:
    """One thread at a time gets torch, with all our cores and no printing. Its settings are then restored."""
    with _turn:
        threads, verbosity = torch.get_num_threads(), logging.get_verbosity()
        has_bars = logging.is_progress_bar_enabled()
        torch.set_num_threads(thread_count())
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            yield
        finally:
            torch.set_num_threads(threads)
            logging.set_verbosity(verbosity)
            if has_bars:
                logging.enable_progress_bar()


class Network:
    """The encoder that `fetch_encoder` wrote to a folder. Threads may share one."""

    def __init__(self, folder: Path) -> None:
        about = json.loads((folder / ABOUT).read_bytes())
        self._layers, self._longest = about["layers"], about["longest"]
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        # A "[SEP]" in the text is only text.
        cast(Any, self._tokenizer).encode_special_tokens = True
        self._device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        with sole_use():
            self._model = AutoModel.from_pretrained(
                folder,
                dtype=_fastest_type(self._device),
                local_files_only=True,
                use_safetensors=True,
                trust_remote_code=False,
            ).to(self._device)

    def encode(self, passages: Sequence[list[str]]) -> list[NDArray[np.float16]]:
        """(words, dimensions) for each passage: the mean over the chosen layers and a word's pieces."""
        cut = [Pieces.of(words, self._tokenizer, self._longest) for words in passages]
        with sole_use(), torch.inference_mode():
            kept = iter(self._run([window for pieces in cut for window in pieces.windows]))
        means = (pieces.word_means(np.concatenate([next(kept) for _ in pieces.windows])) for pieces in cut)
        return [states.clip(-_LARGEST, _LARGEST).astype(np.float16) for states in means]

    def _run(self, windows: list[Window]) -> list[NDArray[np.float32]]:
        states: dict[int, NDArray[np.float32]] = {}
        for batch in _batches(windows, _BATCH_PIECES["cpu" if self._device.type == "cpu" else "gpu"]):
            ids = torch.tensor([windows[number].ids for number in batch], device=self._device)
            hidden = self._model(input_ids=ids, output_hidden_states=True).hidden_states
            mean = torch.stack([hidden[layer] for layer in self._layers]).float().mean(0).cpu().numpy()
            states |= {number: rows[windows[number].kept] for number, rows in zip(batch, mean, strict=True)}
        return [states[number] for number in range(len(windows))]


def _batches(windows: list[Window], pieces: int) -> Iterator[list[int]]:
    """Only windows of one length share a batch, so no time goes on padding."""
    by_length = defaultdict(list)
    for number, window in enumerate(windows):
        by_length[len(window.ids)].append(number)
    for length, numbers in by_length.items():
        size = max(pieces // length, 1)
        yield from (numbers[first : first + size] for first in range(0, len(numbers), size))


def _fastest_type(device: torch.device) -> torch.dtype:
    """bfloat16 where the processor has instructions for it. Emulated, it is slower than float32."""
    if device.type == "cpu":
        features = torch.cpu.get_capabilities()
        is_native = features.get("avx512_bf16") or features.get("amx_bf16")
    else:
        is_native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if is_native else torch.float32
