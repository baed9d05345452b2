"""Real text for the teacher to label. AMR memorises a few thousand written situations, so it needs many more."""

from pathlib import Path

import numpy as np
import pandas as pd

from amr_sarcasm.training.teachers import Teacher
from benchmarks.held_out import app_reviews

_PROBES = {
    "event": "Oh, that's wonderful news!",
    "news": "Well, that's wonderful news!",
    "product": "Sounds like a great buy!",
}
_GOOD_BELOW, _BAD_ABOVE = -1.0, 1.0  # the teacher's log-odds for the probe
_FIRST_PERSON = r"(?i)\b(?:i|my|we|our)\b"


def _sample(rows: pd.DataFrame | pd.Series, most: int) -> pd.DataFrame | pd.Series:
    return rows.sample(min(most, len(rows)), random_state=0)


def _statements(texts: pd.Series) -> pd.Series:
    texts = texts.drop_duplicates()
    return texts[texts.str.split().str.len().between(5, 20) & ~texts.str.contains(r"(?i)[?\n>\[]|\byou|http")]


def situations(data: Path, corpora: Path, teacher: Teacher) -> pd.DataFrame:
    """Each sentence is scored once, before one approving reply. The answer holds for every approving reply."""
    reddit = _statements(pd.read_parquet(corpora / "sarc-sample/train.parquet")["comment"])
    everyday = _statements(pd.read_parquet(data / "unlabelled/goemotions.parquet")["response"])
    told = _statements(pd.read_parquet(corpora / "flute/train.parquet").query("label == 0")["response"])
    reviews = pd.concat([app_reviews(data, sentiment, "train") for sentiment in ("positive", "negative")])
    is_headline = ~reddit.str.contains(_FIRST_PERSON) & ~reddit.str.contains(r"[.!]$")
    personal = pd.concat([reddit, everyday])
    sources = {
        "event": pd.concat([told, _sample(personal[personal.str.contains(_FIRST_PERSON)], 12_000)]),
        "news": _sample(reddit[is_headline], 12_000),
        "product": _sample(_statements(reviews["response"]), 3000),
    }
    found = []
    for kind, texts in sources.items():
        log_odds = teacher.log_odds(texts.tolist(), [_PROBES[kind]] * len(texts))
        good, bad = texts[log_odds < _GOOD_BELOW].to_numpy(), texts[log_odds > _BAD_ABOVE].to_numpy()
        print(f"{kind}: {len(good):,} good and {len(bad):,} bad, of {len(texts):,}")
        count = min(max(len(good), len(bad)), 4 * min(len(good), len(bad)))  # the fewer are repeated
        found.append(pd.DataFrame({"kind": kind, "good": np.resize(good, count), "bad": np.resize(bad, count)}))
    return pd.concat(found, ignore_index=True)


def unlabelled(data: Path) -> pd.DataFrame:
    pairs = pd.read_parquet(data / "unlabelled/reddit-pairs.parquet")
    is_long = pairs["response"].str.split().str.len() > 40
    everyday = pd.read_parquet(data / "unlabelled/goemotions.parquet")
    parts = [
        _sample(pairs[~is_long], 8000),
        _sample(pairs[is_long], 1500),
        _sample(everyday[~everyday["response"].str.contains(r"\[[A-Z]+\]")], 20_000).assign(comment=""),
        app_reviews(data, "negative", "train"),
    ]
    return pd.concat(parts)[["comment", "response"]]
