"""Score pairs with other classifiers, for distillation. Each pair's score is kept, so it is computed once."""

import hashlib
import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from huggingface_hub import cached_assets_path
from tqdm import tqdm

from ..checkpoints import find_model, kind_of, sarcasm_label
from ..saving import staged
from ..scoring.scorer import Scorer
from .settings import Settings, one_for_each

_CHUNK_ROWS = 8192  # stored together, so a stopped run loses little
_SCORE = np.dtype([("pair", "<u8"), ("log_odds", "<f2")])  # a digest of the texts, never the texts


def _digest(comment: str, response: str) -> int:
    return int.from_bytes(hashlib.blake2b(json.dumps([comment, response]).encode(), digest_size=8).digest())


class Teacher:
    """`scores` is the folder in which to keep them: by default, in the Hugging Face assets cache."""

    def __init__(
        self, name: str, label: str | None, use_cpu: bool, reads: str | None = None, scores: str | None = None
    ) -> None:
        self.name, self.folder = name, find_model(name)
        self.reads_comment = reads != "response"
        self.device = "cpu" if use_cpu else None
        self.label = sarcasm_label(self.folder, label, "--teacher_label")
        # By content, so that kept scores fit the same teacher on any machine.
        identity = hashlib.sha256(str(self.label).encode())
        for path in sorted(self.folder.iterdir()):
            if path.suffix in (".safetensors", ".onnx") or path.name == "tokenizer.json":
                with path.open("rb") as file:
                    identity.update(hashlib.file_digest(file, "sha256").digest())
        self.store = Path(scores or cached_assets_path("amr-sarcasm", "teachers"), identity.hexdigest()[:16])

    @cached_property
    def scorer(self) -> Scorer:
        rounded = kind_of(self.folder) in ("adapter", "classifier")
        return Scorer(self.folder, device=self.device, int8=rounded, label=str(self.label))

    def kept_scores(self) -> dict[int, float]:
        parts = (np.load(path, allow_pickle=False) for path in sorted(self.store.glob("*.npy")))
        return {pair: log_odds for part in parts for pair, log_odds in part.tolist()}

    def keep(self, scores: dict[int, float]) -> Path:
        table = np.array(sorted(scores.items()), dtype=_SCORE)
        path = self.store / f"{hashlib.sha256(table.tobytes()).hexdigest()[:16]}.npy"
        with staged(path) as draft:
            np.save(draft, table)
        return path

    def log_odds(self, comments: Sequence[str], responses: Sequence[str]) -> np.ndarray:
        pairs = list(zip(comments if self.reads_comment else [""] * len(responses), responses, strict=True))
        digests, known = [_digest(*pair) for pair in pairs], self.kept_scores()
        new = list({digest: pair for digest, pair in zip(digests, pairs, strict=True) if digest not in known}.items())
        for start in tqdm(
            range(0, len(new), _CHUNK_ROWS), f"Scoring with {Path(self.name).name}", unit=" chunks", disable=not new
        ):
            keys, chunk = zip(*new[start : start + _CHUNK_ROWS], strict=True)
            log_odds = self.scorer.log_odds(*zip(*chunk, strict=True)).astype(np.float16)
            self.keep(scores := dict(zip(keys, log_odds.tolist(), strict=True)))
            known |= scores
        return np.array([known[digest] for digest in digests])


def load_teachers(settings: Settings, use_cpu: bool) -> list[Teacher]:
    names = settings.teacher or []
    labels = one_for_each(len(names), "teachers", "--teacher_label", settings.teacher_label)
    reads = one_for_each(len(names), "teachers", "--teacher_reads", settings.teacher_reads)
    return [
        Teacher(name, label, use_cpu, texts, settings.teacher_scores)
        for name, label, texts in zip(names, labels, reads, strict=True)
    ]
