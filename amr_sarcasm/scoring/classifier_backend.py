"""Any transformers text classifier as a source of log-odds: teachers, peers and adapters alike."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from ..checkpoints import load_classifier
from ..pairs import has_words
from .verdicts import Scores

_BATCH_TOKENS = 2048
_MAX_TOKENS = 512


def has_fast_bfloat16(use_cpu: bool) -> bool:
    if use_cpu:
        return any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.cuda.is_bf16_supported(including_emulation=False)


class ClassifierBackend:
    """`label` is the index of sarcasm. `rounded` allows bfloat16, where the hardware has it."""

    runs_in_threads = False  # torch has its own

    def __init__(self, folder: Path, label: int, device: str | None, rounded: bool, threads: int | None) -> None:
        self.label, self.process = label, os.getpid()
        if threads:
            torch.set_num_threads(threads)
        self.device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        model, self.tokenizer = load_classifier(folder)
        self.limits = getattr(self.tokenizer, "limits", None)  # our adapters cut each side by itself, as AMR does
        self.pieces = getattr(self.tokenizer, "backend_tokenizer", None)
        if hasattr(model, "merge_and_unload"):
            model = model.merge_and_unload()
        in_halves = rounded and has_fast_bfloat16(self.device.type == "cpu")
        self.model = model.to(self.device, torch.bfloat16 if in_halves else torch.float32).eval()

    @torch.inference_mode()
    def scores(self, comments: Sequence[str], responses: Sequence[str]) -> Scores:
        """A response with no comment is shown as a single text."""
        if os.getpid() != self.process:  # a forked child would wait for ever on its parent's threads
            torch.set_num_threads(1)
        limit = min(self.tokenizer.model_max_length, _MAX_TOKENS)
        rows = [
            self.tokenizer(*((comment, response) if comment else (response,)), truncation=True, max_length=limit)
            for comment, response in zip(comments, responses, strict=True)
        ]
        lengths = [len(row["input_ids"]) for row in rows]
        waiting = sorted(range(len(rows)), key=lengths.__getitem__, reverse=True)
        log_odds = np.empty(len(rows))
        while waiting:
            count = max(1, _BATCH_TOKENS // lengths[waiting[0]]) if self.tokenizer.pad_token else 1
            batch, waiting = waiting[:count], waiting[count:]
            inputs = self.tokenizer.pad([rows[row] for row in batch], padding=count > 1, return_tensors="pt")
            logits = self.model(**inputs.to(self.device)).logits.float().cpu()
            others = logits[:, torch.arange(logits.shape[1]) != self.label]
            log_odds[batch] = (logits[:, self.label] - (others.logsumexp(1) if others.shape[1] else 0)).numpy()
        empty = np.array([not has_words(text) for text in responses])
        truncated = np.array([bool(row.encodings and row.encodings[0].overflowing) for row in rows])
        return Scores(np.stack([log_odds, 0 * log_odds], axis=1), empty, np.zeros_like(empty), truncated)
