"""The labelled rows on which models are compared."""

import zlib
from pathlib import Path

import pandas as pd

_TENTHS = {"train": range(7), "validation": (7,), "test": (8, 9)}


def app_reviews(data: Path, sentiment: str, split: str) -> pd.DataFrame:
    """Split by a checksum of the text, so that repeats stay together. All are taken to be sincere."""
    rows = pd.read_parquet(data / "unlabelled/app-reviews.parquet")
    tenths = rows["response"].map(lambda text: zlib.crc32(" ".join(text.lower().split()).encode()) % 10)
    rows = rows[(rows["sentiment"] == sentiment) & tenths.isin(_TENTHS[split])]
    return rows.assign(comment="", label=0)[["comment", "response", "label"]]
