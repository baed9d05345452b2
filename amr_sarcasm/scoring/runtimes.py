"""Padded comment and response ids in, each branch's log-odds out: on ONNX Runtime, or on PyTorch."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ..checkpoints import ONNX_FILE, kind_of
from ..console import require
from .graph import BRANCHES, INPUTS, build_graph

Batch = tuple[np.ndarray, np.ndarray]


class OnnxRuntime:
    """Each run has one thread, since LSTM steps are too small to share. Callers run one a core."""

    max_words = 2048  # keeps a batch's activations near the core

    def __init__(self, folder: Path, int8: bool = False) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # its official builds report usage, and keep a device id
        onnxruntime = require("onnxruntime")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it is kept for each shape, and no two batches have the same
        options.log_severity_level = 3
        graph = str(folder / ONNX_FILE) if kind_of(folder) == "export" else build_graph(folder, int8)
        try:
            self.session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise ValueError(f"Could not load the model in {folder} ({error}). Fetch or save it again.") from error

    def branch_log_odds(self, batches: Iterable[Batch]) -> np.ndarray:
        """(pairs, 2): the utterance branch's and the conversation branch's."""
        runs = [self.session.run(BRANCHES, dict(zip(INPUTS, batch, strict=True))) for batch in batches]
        logits = np.concatenate(runs, axis=1)
        return (logits[..., 1] - logits[..., 0]).T


class TorchRuntime:
    """For a GPU, and for a model that is already loaded. It stays on its device."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.max_words = 4096 if model.device.type == "cpu" else 131_072

    def _inputs(self, batch: Batch) -> dict[str, Any]:
        import torch

        ids = torch.from_numpy(np.concatenate(batch, axis=1)).to(self.model.device, non_blocking=True)
        types = torch.arange(ids.shape[1], device=ids.device) >= batch[0].shape[1]
        return {"input_ids": ids, "token_type_ids": types.expand_as(ids)}

    def branch_log_odds(self, batches: Iterable[Batch]) -> np.ndarray:
        import torch

        with torch.no_grad(), torch.autocast("cuda", torch.float16, enabled=self.model.device.type == "cuda"):
            outputs = (
                self.model(**self._inputs(batch), output_branch_logits=True, return_dict=True) for batch in batches
            )
            logits = torch.cat(
                [torch.stack([each.utterance_logits, each.conversation_logits], 1).float() for each in outputs]
            )
        return (logits[..., 1] - logits[..., 0]).cpu().numpy()
