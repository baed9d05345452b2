"""Score pairs with other classifiers, for distillation. Scores are cached, so a second run is free."""

import hashlib
import json
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import cached_assets_path
from tqdm import tqdm
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer, PreTrainedConfig
from transformers.utils import cached_file

import modeling_amr  # noqa: F401 - registers AMR with the Auto classes

from ..checkpoints import find_model
from ..pairs import names_sarcasm
from ..saving import staged
from ..scoring.scorer import Scorer
from .arguments import has_fast_bfloat16
from .run_folder import stamp
from .settings import Settings

_CHUNK_ROWS = 4096  # cached together
_BATCH_TOKENS = 2048
_MAX_TOKENS = 512

PairScorer = Callable[[Sequence[str] | None, Sequence[str]], np.ndarray]


def _sarcasm_index(name: str, config: PreTrainedConfig, wanted: str | None) -> int:
    labels = dict(config.id2label or {})
    matches = [
        index for index, label in labels.items() if (wanted in (label, str(index)) if wanted else names_sarcasm(label))
    ]
    if len(matches) != 1:
        raise ValueError(
            f"Cannot tell which of {name}'s labels {list(labels.values())} means sarcasm. Name it with --teacher_label."
        )
    return int(matches[0])


class Teacher:
    def __init__(self, name: str, label: str | None, use_cpu: bool, reads: str | None = None) -> None:
        self.name = str(find_model(name)) if name == "pretrained" else name
        self.reads_comment = reads != "response"
        self.device = "cpu" if use_cpu else "cuda"
        try:
            self.config = AutoConfig.from_pretrained(self.name, trust_remote_code=False)
        except OSError as error:
            raise OSError(
                f"Expected a classifier's folder or hub name for --teacher, but could not load {name!r}."
            ) from error
        self.index = _sarcasm_index(name, self.config, label)
        # A hub model's folder is named after its commit; a local one can change in place.
        folder = Path(str(cached_file(self.name, "config.json"))).parent
        self.identity = [stamp(str(folder)) if Path(self.name).exists() else str(folder), self.index]

    def log_odds(self, comments: Sequence[str], responses: Sequence[str]) -> np.ndarray:
        folder = cached_assets_path("amr-sarcasm", "teachers")
        scorer = cache(self._load)
        chunks = []
        for start in tqdm(
            range(0, len(responses), _CHUNK_ROWS), f"Scoring with {Path(self.name).name}", unit=" chunks"
        ):
            chunk = slice(start, start + _CHUNK_ROWS)
            texts = comments[chunk] if self.reads_comment else None, responses[chunk]
            path = folder / (hashlib.sha256(json.dumps([self.identity, texts]).encode()).hexdigest() + ".npy")
            if not path.exists():
                with staged(path) as draft:
                    np.save(draft, scorer()(*texts))
            chunks.append(np.load(path, allow_pickle=False))
        return np.concatenate(chunks)

    def _load(self) -> PairScorer:
        if self.config.model_type == "amr":
            scorer = Scorer(self.name, device=self.device)
            return lambda comments, responses: scorer.branch_log_odds(comments, responses).sum(1) * (2 * self.index - 1)

        dtype = torch.bfloat16 if has_fast_bfloat16(self.device == "cpu") else torch.float32
        tokenizer = AutoTokenizer.from_pretrained(self.name, trust_remote_code=False)
        model, report = AutoModelForSequenceClassification.from_pretrained(
            self.name, dtype=dtype, trust_remote_code=False, output_loading_info=True
        )
        if report["missing_keys"]:
            raise ValueError(
                f"Expected a trained classifier for --teacher, but {self.name} has no classification head."
            )
        model.to(self.device)

        @torch.inference_mode()
        def score(comments: Sequence[str] | None, responses: Sequence[str]) -> np.ndarray:
            texts = [responses] if comments is None else [comments, responses]
            rows = tokenizer(*texts, truncation=True, max_length=min(tokenizer.model_max_length, _MAX_TOKENS))
            lengths = list(map(len, rows["input_ids"]))
            waiting = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
            log_odds = np.empty(len(lengths), dtype=np.float32)
            while waiting:
                count = max(1, _BATCH_TOKENS // lengths[waiting[0]])
                batch, waiting = waiting[:count], waiting[count:]
                inputs = tokenizer.pad(
                    {key: [values[row] for row in batch] for key, values in rows.items()}, return_tensors="pt"
                )
                logits = model(**inputs.to(self.device)).logits.float().cpu()
                others = logits[:, torch.arange(logits.shape[1]) != self.index]
                log_odds[batch] = (logits[:, self.index] - (others.logsumexp(1) if others.shape[1] else 0)).numpy()
            return log_odds

        return score


def _for_each(names: Sequence[str], flag: str, values: Sequence[str] | None) -> Sequence[str | None]:
    if not values:
        return [None] * len(names)
    if len(values) not in (1, len(names)):
        raise ValueError(f"Expected one {flag}, or one for each of {len(names)} teachers, found {len(values)}.")
    return [values[at % len(values)] for at in range(len(names))]


def load_teachers(settings: Settings, use_cpu: bool) -> list[Teacher]:
    names = settings.teacher or []
    labels = _for_each(names, "--teacher_label", settings.teacher_label)
    reads = _for_each(names, "--teacher_reads", settings.teacher_reads)
    return [Teacher(name, label, use_cpu, texts) for name, label, texts in zip(names, labels, reads, strict=True)]
