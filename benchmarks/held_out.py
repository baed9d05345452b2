"""The labelled rows on which models are compared."""

import zlib
from pathlib import Path

import pandas as pd

CORPORA = ("isarcasm", "semeval-2018", "figlang-twitter", "forums", "csc")
_TENTHS = {"train": range(7), "validation": (7,), "test": (8, 9)}


def app_reviews(data: Path, sentiment: str, split: str) -> pd.DataFrame:
    """Split by a checksum of the text, so that repeats stay together. All are taken to be sincere."""
    rows = pd.read_parquet(data / "unlabelled/app-reviews.parquet")
    tenths = rows["response"].map(lambda text: zlib.crc32(" ".join(text.lower().split()).encode()) % 10)
    rows = rows[(rows["sentiment"] == sentiment) & tenths.isin(_TENTHS[split])]
    return rows.assign(comment="", label=0)[["comment", "response", "label"]]


def held_out_sets(data: Path, split: str = "test") -> dict[str, dict[str, list]]:
    """FigLang Reddit's comment is the last turn. It is never trained on, so its train file serves for validation."""
    folders = {
        "sarc-sample": data / "sarc-sample",
        **{name: data / "corpora" / name for name in (*CORPORA, "twins", "singles")},
    }
    sets = {name: pd.read_parquet(folder / f"{split}.parquet") for name, folder in folders.items()}
    threads = pd.read_json(data / "figlang-reddit" / f"{'test' if split == 'test' else 'train'}.jsonl", lines=True)
    sets["figlang-reddit"] = threads.assign(
        comment=threads["context"].str[-1], label=(threads["label"] == "SARCASM").astype(int)
    )
    sets["praise"] = app_reviews(data, "positive", split)
    return {name: rows[["comment", "response", "label"]].fillna("").to_dict("list") for name, rows in sets.items()}
