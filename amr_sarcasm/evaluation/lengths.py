"""Rows by the length of a text, as in the paper's Figure 3."""

from collections.abc import Sequence

import numpy as np

# In words. The paper's findings turn on 10 and 50.
_BUCKETS = {"0-10": (0, 10), "11-20": (11, 20), "21-50": (21, 50), "51-100": (51, 100), "over 100": (101, np.inf)}


def word_counts(texts: Sequence[str]) -> np.ndarray:
    return np.array([len(text.split()) for text in texts])


def length_buckets(texts: Sequence[str]) -> dict[str, np.ndarray]:
    """A mask of rows for each bucket that has any."""
    counts = word_counts(texts)
    masks = {name: (low <= counts) & (counts <= high) for name, (low, high) in _BUCKETS.items()}
    return {name: mask for name, mask in masks.items() if mask.any()}
