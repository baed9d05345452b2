"""Texts as a sentence encoder reads them."""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

_BATCH = 256


@torch.inference_mode()
def embed(name: str, texts: Sequence[str], dtype: torch.dtype = torch.float32) -> np.ndarray:
    """The mean of each short text's last states, at unit length."""
    tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    model = AutoModel.from_pretrained(name, trust_remote_code=False, dtype=dtype)
    ids = tokenizer(list(texts), truncation=True)["input_ids"]
    lengths = np.array(list(map(len, ids)))
    vectors = np.empty((len(ids), model.config.hidden_size), dtype=np.float32)
    for length in np.unique(lengths):  # so nothing is padded
        alike = np.flatnonzero(lengths == length)
        for rows in np.split(alike, range(_BATCH, len(alike), _BATCH)):
            states = model(torch.tensor([ids[row] for row in rows])).last_hidden_state
            vectors[rows] = torch.nn.functional.normalize(states.float().mean(1)).numpy()
    return vectors
