"""Padded comment and response ids in, log-odds of sarcasm out: on PyTorch or on ONNX Runtime."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from ..console import require

Batch = tuple[np.ndarray, np.ndarray]


class TorchBackend:
    def __init__(self, model: Any, device: str | None = None) -> None:
        import torch

        self.device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        self.model = model.to(self.device).eval()
        self.max_words = 4096 if self.device.type == "cpu" else 131_072

    def inputs(self, batch: Batch) -> dict[str, Any]:
        import torch

        ids = torch.from_numpy(np.concatenate(batch, axis=1)).to(self.device, non_blocking=True)
        types = torch.arange(ids.shape[1], device=self.device) >= batch[0].shape[1]
        return {"input_ids": ids, "token_type_ids": types.expand_as(ids)}

    def branch_log_odds(self, batches: Iterable[Batch]) -> np.ndarray:
        """(pairs, 2): the utterance branch's and the conversation branch's."""
        import torch

        with torch.inference_mode(), torch.autocast("cuda", torch.float16, enabled=self.device.type == "cuda"):
            outputs = (
                self.model(**self.inputs(batch), output_branch_logits=True, return_dict=True) for batch in batches
            )
            logits = torch.cat(
                [torch.stack([each.utterance_logits, each.conversation_logits], 1).float() for each in outputs]
            )
        return (logits[..., 1] - logits[..., 0]).cpu().numpy()


class OnnxBackend:
    """One single-threaded run a core: LSTM steps are too small to share between threads."""

    max_words = 2048  # keeps a batch's activations near the core

    def __init__(self, path: Path) -> None:
        onnxruntime = require("onnxruntime", "onnx")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it is kept for each shape, and no two batches have the same
        options.log_severity_level = 3
        try:
            self.session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise ValueError(f"Could not load {path} ({error}). Export it again.") from error

    def _run(self, batch: Batch) -> np.ndarray:
        inputs = {"comment_ids": batch[0], "response_ids": batch[1]}
        logits = np.stack(self.session.run(["utterance_logits", "conversation_logits"], inputs), axis=1)
        return logits[..., 1] - logits[..., 0]

    def branch_log_odds(self, batches: Iterable[Batch]) -> np.ndarray:
        import joblib  # unlike ONNX Runtime, it counts only the cores that a container allows

        with ThreadPoolExecutor(joblib.cpu_count()) as pool:
            return np.concatenate(list(pool.map(self._run, batches)))
