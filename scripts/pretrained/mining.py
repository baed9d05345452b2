"""Real text for the teacher to label. AMR memorises a few thousand written situations, so it needs many more."""

from pathlib import Path

import numpy as np
import pandas as pd

from amr_sarcasm.training.teachers import Teacher
from benchmarks.held_out import app_reviews

_PROBES = {"event": "Oh, that's wonderful news!", "news": "Well, that's wonderful news!"}
_GOOD_BELOW, _BAD_ABOVE = -0.7, 2.2  # the teacher's log-odds for the probe, which it doubts even after plain talk
_GLAD, _SORRY = "joy|excitement|pride|relief", "sadness|disappointment|fear|grief|disgust|embarrassment"
_FIRST_PERSON = r"(?i)\b(?:i|my|we|our)\b"


def _sample(rows: pd.DataFrame | pd.Series, most: int) -> pd.DataFrame | pd.Series:
    return rows.sample(min(most, len(rows)), random_state=0)


def _statements(texts: pd.Series) -> pd.Series:
    texts = texts.drop_duplicates()
    return texts[texts.str.split().str.len().between(5, 20) & ~texts.str.contains(r"(?i)[?\n>\[]|\byou|http")]


def _paired(kind: str, good: pd.Series, bad: pd.Series) -> pd.DataFrame:
    print(f"{kind}: {len(good):,} good and {len(bad):,} bad")
    count = min(max(len(good), len(bad)), 3 * min(len(good), len(bad)))  # the fewer are repeated
    return pd.DataFrame({"kind": kind, "good": np.resize(good, count), "bad": np.resize(bad, count)})


def situations(data: Path, corpora: Path, teacher: Teacher) -> pd.DataFrame:
    """Good news and bad: by the teacher, by GoEmotions' raters, and by a review's own stars.

    The teacher scores each sentence once, before one approving reply. The answer holds for every approving reply.
    """
    reddit = _statements(pd.read_parquet(corpora / "sarc-sample/train.parquet")["comment"])
    everyday = pd.read_parquet(data / "unlabelled/goemotions.parquet")
    told = _statements(pd.read_parquet(corpora / "flute/train.parquet").query("label == 0")["response"])
    personal = pd.concat([reddit, _statements(everyday["response"])])
    sources = {
        "event": pd.concat([told, _sample(personal[personal.str.contains(_FIRST_PERSON)], 12_000)]),
        "news": _sample(reddit[~reddit.str.contains(_FIRST_PERSON) & ~reddit.str.contains(r"[.!]$")], 12_000),
    }
    found = []
    for kind, texts in sources.items():
        log_odds = teacher.log_odds(texts.tolist(), [_PROBES[kind]] * len(texts))
        found.append(_paired(kind, texts[log_odds < _GOOD_BELOW], texts[log_odds > _BAD_ABOVE]))
    felt = (everyday.loc[everyday["emotions"].str.fullmatch(each), "response"] for each in (_GLAD, _SORRY))
    found.append(_paired("event", *map(_statements, felt)))
    reviews = (_statements(app_reviews(data, each, "train")["response"]) for each in ("positive", "negative"))
    return pd.concat([*found, _paired("product", *(_sample(each, 2000) for each in reviews))], ignore_index=True)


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
