"""Real good news and bad. AMR memorises a few thousand written situations, so it needs many more."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.linear_model import LogisticRegression

from amr_sarcasm.scoring.classifier_backend import has_fast_bfloat16
from amr_sarcasm.training.teachers import Teacher
from benchmarks.held_out import app_reviews
from tokenization.sentence_encoder import embed

from .transfer import sample, sentences, train_rows, word_counts

_PROBES = {"event": "Oh, that's wonderful news!", "news": "Well, that's wonderful news!"}
_GOOD_BELOW, _BAD_ABOVE = -0.7, 2.2  # the teacher's log-odds for the probe, which it doubts even after plain talk
_GLAD, _SORRY = "joy|excitement|pride|relief", "sadness|disappointment|fear|grief|disgust|embarrassment"
_FIRST_PERSON = r"(?i)\b(?:i|my|we|our)\b"
_ENCODER = "sentence-transformers/all-mpnet-base-v2"
_CLEAREST = 0.17  # the share of sentences taken from each end of the encoder's ranking


def _statements(texts: pd.Series) -> pd.Series:
    texts = texts.drop_duplicates()
    return texts[word_counts(texts).between(5, 20) & ~texts.str.contains(r"(?i)[?\n>\[]|\byou|http")]


def _personal(texts: pd.Series) -> pd.Series:
    return texts[texts.str.contains(_FIRST_PERSON)]


def _headlines(texts: pd.Series) -> pd.Series:
    return texts[~texts.str.contains(_FIRST_PERSON) & ~texts.str.contains(r"[.!]$")]


def _paired(kind: str, good: pd.Series, bad: pd.Series) -> pd.DataFrame:
    print(f"{kind}: {len(good):,} good and {len(bad):,} bad")
    count = min(max(len(good), len(bad)), 3 * min(len(good), len(bad)))  # the fewer are repeated
    return pd.DataFrame({"kind": kind, "good": np.resize(good, count), "bad": np.resize(bad, count)})


def _by_teacher(teacher: Teacher, kind: str, texts: pd.Series) -> pd.DataFrame:
    """It scores each sentence once, before one approving reply. The answer holds for every approving reply."""
    log_odds = teacher.log_odds(texts.tolist(), [_PROBES[kind]] * len(texts))
    return _paired(kind, texts[log_odds < _GOOD_BELOW], texts[log_odds > _BAD_ABOVE])


def _by_likeness(written: pd.DataFrame, sources: dict[str, pd.Series]) -> list[pd.DataFrame]:
    """A sentence encoder, fitted to the written situations. Unlike the teacher, it finds as much good news as bad."""
    dtype = torch.bfloat16 if has_fast_bfloat16(use_cpu=True) else torch.float32
    known = embed(_ENCODER, [*written["good"], *written["bad"]], dtype)
    badness = LogisticRegression(alpha=0.1, max_iter=500).fit(known, np.repeat([0, 1], len(written)))
    found = []
    for kind, texts in sources.items():
        scores = badness.decision_function(embed(_ENCODER, texts.tolist(), dtype))
        low, high = np.quantile(scores, [_CLEAREST, 1 - _CLEAREST])
        found.append(_paired(kind, texts[scores < low], texts[scores > high]))
    return found


def situations(data: Path, corpora: Path, teacher: Teacher, written: pd.DataFrame) -> pd.DataFrame:
    """By the teacher, by likeness to the written ones, by GoEmotions' raters, and by a review's own stars."""
    reddit = _statements(train_rows(corpora, "sarc-sample")["comment"])
    headlines = _headlines(reddit)
    everyday = pd.read_parquet(data / "unlabelled/goemotions.parquet")
    told = _statements(train_rows(corpora, "flute").query("label == 0")["response"])
    personal = _personal(pd.concat([reddit, _statements(everyday["response"])]))
    raw = pd.read_parquet(data / "unlabelled/reddit-pairs.parquet")
    stories = _personal(_statements(pd.concat([raw["comment"], raw["response"]]).map(sentences).explode()))
    stories = stories[stories.str.contains(r"(?i)\b(?:my|our|got|had|just|\w{3,}ed)\b")]  # events, more than opinions
    felt = (everyday.loc[everyday["emotions"].str.fullmatch(each), "response"] for each in (_GLAD, _SORRY))
    reviews = (_statements(app_reviews(data, each, "train")["response"]) for each in ("positive", "negative"))
    found = [
        _by_teacher(teacher, "event", pd.concat([told, sample(personal, 12_000)])),
        _by_teacher(teacher, "news", sample(headlines, 12_000)),
        *_by_likeness(written, {"event": sample(stories, 45_000), "news": headlines}),
        _paired("event", *map(_statements, felt)),
        _paired("product", *(sample(each, 2000) for each in reviews)),
    ]
    return pd.concat(found, ignore_index=True)
